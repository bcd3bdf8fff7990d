// The suite as its definition reads, in plain float or double arithmetic and
// with no code from the library. Also the points that tests evaluate.

#ifndef CERES_GPU_TESTS_CEC2022_ORACLE_H_
#define CERES_GPU_TESTS_CEC2022_ORACLE_H_

#include <vector>

#include "ceres_gpu/cec2022_instance.h"

namespace ceres_gpu::cec2022 {

// F at each of the points, which follow one another.
template <typename T>
std::vector<T> OracleValues(const Instance& instance,
                            const std::vector<T>& points);

// A seeded instance whose numbers are all floats. Its rows are scaled unevenly,
// so that, as in the organisers' data, the matrices are not orthogonal.
Instance TestInstance(int function, int dimension,
                      Definition definition = Definition::kOfficial);

// Uniform in the box.
std::vector<double> RandomPoints(int dimension, int count);

// Within `radius` of one component's shift in every coordinate.
std::vector<double> PointsNear(const Instance& instance, int component,
                               double radius, int count);

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_TESTS_CEC2022_ORACLE_H_
