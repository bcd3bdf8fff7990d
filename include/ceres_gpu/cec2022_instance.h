// The data of the CEC 2022 bound-constrained test functions: from the
// organisers' text files, from gpu-benchmarks' binary files, or from a seed.
//
// A function that can fail returns false or null and, if `error` is not null,
// names the cause there.

#ifndef CERES_GPU_CEC2022_INSTANCE_H_
#define CERES_GPU_CEC2022_INSTANCE_H_

#include <cstdint>
#include <string>
#include <vector>

namespace ceres_gpu::cec2022 {

// Functions are numbered from 1.
inline constexpr int kNumFunctions = 12;
// The search space is [-kBound, kBound]^D.
inline constexpr double kBound = 100;
// One matrix of this size takes 8.6 GB.
inline constexpr int kMaxDimension = 32768;

// F3, F4, F5 and F7 have two definitions; docs/cec2022.md compares them.
enum class Definition {
  kOfficial,       // As the organisers' program computes them.
  kGpuBenchmarks,  // As sbcblab/gpu-benchmarks does.
};

// F*, the function's least value; NaN if there is no such function.
double Optimum(int function);

// Whether the function exists in this dimension. All do at 10, 20 and from 23.
bool IsDefined(int function, int dimension, std::string* error);

// F6, F7 and F8 are hybrids, which need a shuffle.
constexpr bool IsHybrid(int function) { return function >= 6 && function <= 8; }

// One function in one dimension D. The compositions F9..F12 have 5, 3, 5 and 6
// components, and the other functions have one.
struct Instance {
  int function = 0;
  int dimension = 0;
  Definition definition = Definition::kOfficial;
  // D numbers for each component. The first D are the minimiser.
  std::vector<double> shifts;
  // A row-major D x D matrix for each component, rotated or not.
  std::vector<double> matrices;
  // For a hybrid, a permutation of 1..D.
  std::vector<int> shuffle;
};

// Random orthogonal matrices, shifts in [-80, 80] and a random shuffle. With
// one seed, a smaller dimension's shifts begin a larger one's, as the
// organisers' do.
bool MakeSeededInstance(int function, int dimension, std::uint64_t seed,
                        Instance* instance, std::string* error);

struct DataFiles {
  std::string matrix;
  std::string shift;
  std::string shuffle;  // Only hybrids read it.
};

// The organisers' file names, such as "M_6_D10.txt", inside `directory`.
DataFiles OfficialFiles(int function, int dimension,
                        const std::string& directory);

// Reads the organisers' text files from their folder, input_data.
bool ReadOfficialInstance(int function, int dimension,
                          const std::string& directory, Instance* instance,
                          std::string* error);

// Reads gpu-benchmarks' raw files of T, which is float or double. The
// definition is kOfficial until the caller changes it.
template <typename T>
bool ReadBinaryInstance(int function, int dimension, const DataFiles& files,
                        Instance* instance, std::string* error);

// Reads a text file of points, one to a line, separated by blanks, tabs or
// commas. The path "-" is standard input.
bool ReadPoints(const std::string& path, int dimension,
                std::vector<double>* points, std::string* error);

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_CEC2022_INSTANCE_H_
