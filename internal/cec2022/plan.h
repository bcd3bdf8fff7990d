// An Instance made ready for evaluation: its layout, and its numbers in the
// form that every evaluator reads. Scales and the hybrids' shuffle are folded
// into the matrices here, once, so that evaluation is one product per
// component.

#ifndef CERES_GPU_INTERNAL_CEC2022_PLAN_H_
#define CERES_GPU_INTERNAL_CEC2022_PLAN_H_

#include <string>
#include <vector>

#include "cec2022/layout.h"
#include "ceres_gpu/cec2022_instance.h"

namespace ceres_gpu::cec2022 {

// A plan's arrays, in host or device memory.
template <typename T>
struct PlanArrays {
  const T* shifts = nullptr;
  const T* matrices = nullptr;
  const T* coefficients = nullptr;
};

template <typename T>
struct Plan {
  // Throws std::invalid_argument, naming the cause, if the instance is invalid.
  explicit Plan(const Instance& instance);

  [[nodiscard]] PlanArrays<T> arrays() const {
    return {shifts.data(), matrices.data(), coefficients.data()};
  }

  Layout layout;
  std::vector<T> shifts;    // o_k: num_components x D.
  std::vector<T> matrices;  // A_k: num_matrices x D x D, row-major.
  // num_components x D: the factor of each entry of z_k that depends on its
  // index alone, as basic_functions.h describes it for each function.
  std::vector<T> coefficients;
};

// Throws std::invalid_argument, with a message that begins with `origin`,
// unless `shuffle` holds each of 1..dimension once.
void CheckShuffle(const std::vector<int>& shuffle, int dimension,
                  const std::string& origin);

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_INTERNAL_CEC2022_PLAN_H_
