// The methods of cholesky_timing.h that run on a GPU.

#include <algorithm>
#include <cstddef>
#include <memory>

#include "cholesky/cuda_dense_cholesky.h"
#include "cholesky/device_system.h"
#include "cholesky_timing.h"
#include "common/machine_flags.h"
#include "platform/cuda_libraries.h"

namespace ceres_gpu::examples {
namespace {

using internal::Buffer;
using internal::Check;
using internal::DeviceContext;
using Result = DenseCholesky::Result;
using test::DeviceSystem;

struct Case {
  CholeskyTiming Time(const std::function<void()>& prepare,
                      const std::function<Result()>& run) const {
    CholeskyTiming timing = TimeCholesky(repeat_seconds, prepare, run);
    timing.backward_error = system.BackwardError();
    return timing;
  }

  void Copy(const double* from, std::int64_t entries, double* to) const {
    Check(cudaMemcpyAsync(to, from, entries * sizeof(double), cudaMemcpyDefault,
                          context.stream()),
          "cudaMemcpyAsync");
    context.Synchronize();
  }

  std::int64_t entries() const {
    return matrix.size * matrix.leading_dimension;
  }

  DeviceContext& context;
  DeviceSystem& system;
  DenseCholesky::Matrix matrix;
  DenseCholesky::Hints hints;
  double repeat_seconds;
};

CholeskyTiming TimeCusolver(const Case& c) {
  const int n = static_cast<int>(c.matrix.size);
  const int ld = static_cast<int>(c.matrix.leading_dimension);
  cusolverDnHandle_t handle = c.context.cusolver();
  Buffer<double> a(c.context, c.entries());
  int work_size = 0;
  Check(CERES_GPU_CUSOLVER(cusolverDnDpotrf_bufferSize)(
            handle, CUBLAS_FILL_MODE_LOWER, n, a.data(), ld, &work_size),
        "cusolverDnDpotrf_bufferSize");
  Buffer<double> work(c.context, work_size);
  Buffer<int> info(c.context, 1);
  return c.Time(
      [&] {
        c.Copy(c.matrix.values, c.entries(), a.data());
        c.Copy(c.system.rhs(), n, c.system.solution());
      },
      [&] {
        Check(CERES_GPU_CUSOLVER(cusolverDnDpotrf)(
                  handle, CUBLAS_FILL_MODE_LOWER, n, a.data(), ld, work.data(),
                  work_size, info.data()),
              "cusolverDnDpotrf");
        Check(CERES_GPU_CUSOLVER(cusolverDnDpotrs)(
                  handle, CUBLAS_FILL_MODE_LOWER, n, 1, a.data(), ld,
                  c.system.solution(), n, info.data()),
              "cusolverDnDpotrs");
        c.context.Synchronize();
        return Result();
      });
}

// An LU factorisation on FP16 tensor cores, refined by GMRES.
CholeskyTiming TimeCusolverIrs(const Case& c) {
  const int n = static_cast<int>(c.matrix.size);
  cusolverDnHandle_t handle = c.context.cusolver();
  cusolverDnIRSParams_t params = nullptr;
  cusolverDnIRSInfos_t infos = nullptr;
  const auto check = [](cusolverStatus_t status) { Check(status, "IRSXgesv"); };
  check(CERES_GPU_CUSOLVER(cusolverDnIRSParamsCreate)(&params));
  const std::shared_ptr<cusolverDnIRSParams> params_owner(
      params, CERES_GPU_CUSOLVER(cusolverDnIRSParamsDestroy));
  check(CERES_GPU_CUSOLVER(cusolverDnIRSInfosCreate)(&infos));
  const std::shared_ptr<cusolverDnIRSInfos> infos_owner(
      infos, CERES_GPU_CUSOLVER(cusolverDnIRSInfosDestroy));
  check(CERES_GPU_CUSOLVER(cusolverDnIRSParamsSetSolverPrecisions)(
      params, CUSOLVER_R_64F, CUSOLVER_R_16F));
  check(CERES_GPU_CUSOLVER(cusolverDnIRSParamsSetRefinementSolver)(
      params, CUSOLVER_IRS_REFINE_GMRES));
  std::size_t work_bytes = 0;
  check(CERES_GPU_CUSOLVER(cusolverDnIRSXgesv_bufferSize)(handle, params, n, 1,
                                                          &work_bytes));
  Buffer<std::byte> work(c.context, static_cast<std::int64_t>(work_bytes));
  Buffer<double> a(c.context, c.entries());
  Buffer<double> b(c.context, n);
  Buffer<int> info(c.context, 1);
  return c.Time(
      [&] {
        c.Copy(c.matrix.values, c.entries(), a.data());
        c.Copy(c.system.rhs(), n, b.data());
      },
      [&] {
        int iterations = 0;  // Negative if it fell back on FP64.
        check(CERES_GPU_CUSOLVER(cusolverDnIRSXgesv)(
            handle, params, infos, n, 1, a.data(),
            static_cast<int>(c.matrix.leading_dimension), b.data(), n,
            c.system.solution(), n, work.data(), work_bytes, &iterations,
            info.data()));
        c.context.Synchronize();
        Result result;
        result.num_refinement_iterations = std::max(0, iterations);
        result.num_fp64_refactorizations = iterations < 0 ? 1 : 0;
        return result;
      });
}

CholeskyTiming TimeOnDevice(const Case& c,
                            const DenseCholesky::Options& options,
                            const internal::CudaTuning& tuning) {
  const auto cholesky =
      internal::CreateCudaDenseCholesky(options, &c.context, tuning);
  return c.Time([] {},
                [&] {
                  return cholesky->FactorAndSolve(
                      c.matrix, c.hints, c.system.rhs(), c.system.solution());
                });
}

}  // namespace

CholeskyMethod ParseGpuCholeskyMethod(const std::string& name) {
  const auto on_device = [](bool mixed, bool automatic, bool only_cusolver) {
    return [=](const Case& c) {
      DenseCholesky::Options options;
      options.use_mixed_precision_solves = mixed;
      options.automatic_precision = automatic;
      return TimeOnDevice(c, options, {only_cusolver, std::nullopt});
    };
  };
  const auto time = ParseChoice<std::function<CholeskyTiming(const Case&)>>(
      "methods", name,
      {{"cusolver", TimeCusolver},
       {"cusolver_fp32", on_device(true, false, true)},
       {"cusolver_irs", TimeCusolverIrs},
       {"fp64", on_device(false, false, false)},
       {"mixed", on_device(true, false, false)},
       {"auto", on_device(false, true, false)}});
  return [time](const CholeskySystem& wanted, double repeat_seconds) {
    const auto context = DeviceContext::Acquire(DeviceFromFlags());
    const internal::ScopedDevice current(context->device());
    DeviceSystem system(context.get(), wanted.size());
    system.SetSpectrum(wanted.eigenvalues);
    context->Synchronize();
    return time(
        {*context, system, system.matrix(), wanted.hints, repeat_seconds});
  };
}

}  // namespace ceres_gpu::examples
