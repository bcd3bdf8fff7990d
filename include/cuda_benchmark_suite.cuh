// The interface of sbcblab/gpu-benchmarks, over ceres_gpu/cec2022.h, so that
// its programs build with a new include path and link line. The names are that
// library's, and so are the definitions of F3, F4, F5 and F7.
//
// Since the interface has no status, a bad file, an invalid dimension or a CUDA
// error throws std::runtime_error with the cause.

#ifndef CERES_GPU_CUDA_BENCHMARK_SUITE_CUH_
#define CERES_GPU_CUDA_BENCHMARK_SUITE_CUH_

// Programs count on this header for <cstdio>, <cstdlib> and <random>.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>

#include "ceres_gpu/cec2022.h"

#ifndef X_BOUND
#define X_BOUND 100.0
#endif
#ifndef OPT_BOUND
#define OPT_BOUND 80.0
#endif

enum {
  F_ZAKHAROV = 1,
  F_ROSENBROCK,
  F_SCHAFFER_F7,
  F_STEP_RASTRIGIN,
  F_LEVY,
  F_HYBRID1,
  F_HYBRID2,
  F_HYBRID3,
  F_COMPOSITION1,
  F_COMPOSITION2,
  F_COMPOSITION3,
  F_COMPOSITION4,
};

// F*, or -1 if there is no such function.
inline int get_optimum(int func_id) {
  const double optimum = ceres_gpu::cec2022::Optimum(func_id);
  return std::isnan(optimum) ? -1 : static_cast<int>(optimum);
}

template <typename T>
class Benchmark {
 public:
  Benchmark(ceres_gpu::cec2022::Instance instance, int np)
      : population_size_(np) {
    instance.definition = ceres_gpu::cec2022::Definition::kGpuBenchmarks;
    std::string error;
    evaluator_ = ceres_gpu::cec2022::Evaluator<T>::Create(instance, {}, &error);
    if (!evaluator_) throw std::runtime_error(error);
  }
  virtual ~Benchmark() = default;

  // f[p] = F(x + p * dim) for p < np, in the default stream. Each array may be
  // in host, managed or device memory.
  virtual void compute(const T* x, T* f) {
    std::string error;
    if (!evaluator_->Evaluate(x, population_size_, f, &error)) {
      throw std::runtime_error(error);
    }
  }

 private:
  int population_size_;
  std::unique_ptr<ceres_gpu::cec2022::Evaluator<T>> evaluator_;
};

namespace ceres_gpu::cec2022::compatibility {

// A name that the function does not need may be null.
template <typename T>
Instance Read(int function, int dimension, const char* shuffle,
              const char* shift, const char* matrix) {
  const auto name = [](const char* file) { return file ? file : ""; };
  Instance instance;
  std::string error;
  if (!ReadBinaryInstance<T>(function, dimension,
                             {name(matrix), name(shift), name(shuffle)},
                             &instance, &error)) {
    throw std::runtime_error(error);
  }
  return instance;
}

// One of F1..F5, neither shifted nor rotated.
inline Instance Plain(int function, int dimension) {
  std::string error;
  if (!IsDefined(function, dimension, &error)) throw std::runtime_error(error);
  const std::size_t size = dimension;
  Instance instance;
  instance.function = function;
  instance.dimension = dimension;
  instance.shifts.resize(size);
  instance.matrices.resize(size * size);
  for (std::size_t i = 0; i < size; ++i) instance.matrices[i * size + i] = 1;
  return instance;
}

template <typename T, int kFunction>
struct Named : Benchmark<T> {
  Named(int dim, int np) : Benchmark<T>(Plain(kFunction, dim), np) {
    static_assert(kFunction <= F_LEVY, "F6 to F12 need their files.");
  }
  Named(int dim, int np, const char* shift, const char* matrix)
      : Named(dim, np, nullptr, shift, matrix) {}
  Named(int dim, int np, const char* shuffle, const char* shift,
        const char* matrix)
      : Benchmark<T>(Read<T>(kFunction, dim, shuffle, shift, matrix), np) {}
};

}  // namespace ceres_gpu::cec2022::compatibility

// A class for each function.
#define CERES_GPU_NAME_BENCHMARK(name, function) \
  template <typename T>                          \
  using name = ceres_gpu::cec2022::compatibility::Named<T, function>
CERES_GPU_NAME_BENCHMARK(Zakharov, F_ZAKHAROV);
CERES_GPU_NAME_BENCHMARK(Rosenbrock, F_ROSENBROCK);
CERES_GPU_NAME_BENCHMARK(SchafferF7, F_SCHAFFER_F7);
CERES_GPU_NAME_BENCHMARK(StepRastrigin, F_STEP_RASTRIGIN);
CERES_GPU_NAME_BENCHMARK(Levy, F_LEVY);
CERES_GPU_NAME_BENCHMARK(Hybrid01, F_HYBRID1);
CERES_GPU_NAME_BENCHMARK(Hybrid02, F_HYBRID2);
CERES_GPU_NAME_BENCHMARK(Hybrid03, F_HYBRID3);
CERES_GPU_NAME_BENCHMARK(Composition01, F_COMPOSITION1);
CERES_GPU_NAME_BENCHMARK(Composition02, F_COMPOSITION2);
CERES_GPU_NAME_BENCHMARK(Composition03, F_COMPOSITION3);
CERES_GPU_NAME_BENCHMARK(Composition04, F_COMPOSITION4);
#undef CERES_GPU_NAME_BENCHMARK

// The caller deletes the result, which is null if there is no such function.
template <typename T>
Benchmark<T>* createBenchmark(int dim, int np, int func_id,
                              const char* shuffleFile, const char* shiftFile,
                              const char* matrixFile) {
  if (get_optimum(func_id) < 0) return nullptr;
  return new Benchmark<T>(ceres_gpu::cec2022::compatibility::Read<T>(
                              func_id, dim, shuffleFile, shiftFile, matrixFile),
                          np);
}

#endif  // CERES_GPU_CUDA_BENCHMARK_SUITE_CUH_
