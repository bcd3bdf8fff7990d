// The interface of sbcblab/gpu-benchmarks, over ceres_gpu/cec2022.h, so that
// its programs build with a new include path and link line. The names are that
// library's, and so are the definitions of F3, F4, F5 and F7.
//
// Since the interface has no status, a bad file, an invalid dimension or a CUDA
// error throws std::runtime_error with the cause.

#ifndef CERES_GPU_CUDA_BENCHMARK_SUITE_CUH_
#define CERES_GPU_CUDA_BENCHMARK_SUITE_CUH_

// Programs get the first five through the header that this one replaces.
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
  // A file name that the function does not need may be null.
  Benchmark(int dim, int np, int func_id, const char* shuffle_file,
            const char* shift_file, const char* matrix_file)
      : population_size_(np) {
    namespace cec = ceres_gpu::cec2022;
    const auto name = [](const char* file) { return file ? file : ""; };
    cec::Instance instance;
    std::string error;
    if (cec::ReadBinaryInstance<T>(
            func_id, dim,
            {name(matrix_file), name(shift_file), name(shuffle_file)},
            &instance, &error)) {
      instance.definition = cec::Definition::kGpuBenchmarks;
      evaluator_ = cec::Evaluator<T>::Create(instance, {}, &error);
    }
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

// The caller deletes the result, which is null if there is no such function.
template <typename T>
Benchmark<T>* createBenchmark(int dim, int np, int func_id,
                              const char* shuffleFile, const char* shiftFile,
                              const char* matrixFile) {
  if (get_optimum(func_id) < 0) return nullptr;
  return new Benchmark<T>(dim, np, func_id, shuffleFile, shiftFile, matrixFile);
}

#endif  // CERES_GPU_CUDA_BENCHMARK_SUITE_CUH_
