// Times DenseCholesky's factorisation and solve beside cuSOLVER and LAPACK:
// wall clock, until the result is ready, with the matrix already where the
// method works. The peers overwrite their arguments, and copying those is not
// timed.

#include <algorithm>
#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "cholesky/cuda_dense_cholesky.h"
#include "cholesky/factory.h"
#include "common/command_line.h"
#include "device_system.h"
#include "gflags/gflags.h"
#include "platform/cuda_libraries.h"
#include "platform/parallel_for.h"
#include "platform/stopwatch.h"
#include "spd_system.h"

DEFINE_string(sizes, "189,2313,6696,16002,41265", "The matrices' sizes.");
DEFINE_string(methods, "cusolver,cusolver_fp32,cusolver_irs,fp64,mixed,auto",
              "Any of these, and of the CPU's dposv, eigen, eigen_mixed, "
              "lapack and lapack_mixed.");
DEFINE_string(systems, "lm,1e4,1e9",
              "A number is the condition of a geometric spectrum, solved to a "
              "backward error of 1e-15. lm is a spectrum with a free gauge at "
              "radius 1e8, solved by Levenberg-Marquardt's rule.");
DEFINE_double(repeat_seconds, 0.05, "Repeats each timing for this long.");

extern "C" void dposv_(const char* uplo, const int* n, const int* nrhs,
                       double* a, const int* lda, double* b, const int* ldb,
                       int* info, std::size_t);

namespace ceres_gpu::examples {
namespace {

using internal::Buffer;
using internal::Check;
using internal::DeviceContext;
using Result = DenseCholesky::Result;
using test::DeviceSystem;

struct Timing {
  double milliseconds = 0.0;
  Result result;
};

struct Case {
  // The median, after a first call that loads kernels and allocates.
  Timing Time(const std::function<void()>& prepare,
              const std::function<Result()>& run) const {
    Timing timing;
    std::vector<double> seconds;
    for (double total = 0.0; total <= FLAGS_repeat_seconds;) {
      prepare();
      context.Synchronize();
      const internal::Stopwatch stopwatch;
      timing.result = run();
      seconds.push_back(stopwatch.Seconds());
      if (!timing.result.ok()) throw std::runtime_error(timing.result.message);
      if (seconds.size() > 1) total += seconds.back();
    }
    std::sort(seconds.begin() + 1, seconds.end());
    timing.milliseconds = 1e3 * seconds[(seconds.size() + 1) / 2];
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
};

Timing TimeCusolver(const Case& c) {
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
Timing TimeCusolverIrs(const Case& c) {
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

Timing TimeOnDevice(const Case& c, const DenseCholesky::Options& options,
                    const internal::CudaTuning& tuning) {
  const auto cholesky =
      internal::CreateCudaDenseCholesky(options, &c.context, tuning);
  return c.Time([] {},
                [&] {
                  return cholesky->FactorAndSolve(
                      c.matrix, c.hints, c.system.rhs(), c.system.solution());
                });
}

// Without options, LAPACK's own threaded dposv.
Timing TimeOnHost(const Case& c, const DenseCholesky::Options* options) {
  const int n = static_cast<int>(c.matrix.size);
  const int ld = static_cast<int>(c.matrix.leading_dimension);
  Buffer<double> a(internal::HostMemory(), c.entries());
  std::vector<double> x(n);
  const auto cholesky = options != nullptr
                            ? internal::CreateDenseCholesky(*options, nullptr)
                            : nullptr;
  Timing timing = c.Time(
      [&] {
        c.Copy(c.matrix.values, c.entries(), a.data());
        c.Copy(c.system.rhs(), n, x.data());
      },
      [&] {
        if (cholesky) {
          return cholesky->FactorAndSolve({a.data(), n, ld}, c.hints, x.data(),
                                          x.data());
        }
        const int one = 1;
        int info = 0;
        dposv_("L", &n, &one, a.data(), &ld, x.data(), &n, &info, 1);
        return Result();
      });
  c.Copy(x.data(), n, c.system.solution());
  return timing;
}

using Method = std::function<Timing(const Case&)>;

Method ParseMethod(const std::string& name) {
  const auto on_device = [](bool mixed, bool automatic, bool only_cusolver) {
    return [=](const Case& c) {
      DenseCholesky::Options options;
      options.use_mixed_precision_solves = mixed;
      options.automatic_precision = automatic;
      return TimeOnDevice(c, options, {only_cusolver, std::nullopt});
    };
  };
  const auto on_host = [](ceres::DenseLinearAlgebraLibraryType library,
                          bool mixed) {
    return [=](const Case& c) {
      DenseCholesky::Options options;
      options.dense_linear_algebra_library_type = library;
      options.use_mixed_precision_solves = mixed;
      options.num_threads = internal::HardwareThreads();
      return TimeOnHost(c, &options);
    };
  };
  return ParseChoice<Method>(
      "methods", name,
      {{"cusolver", TimeCusolver},
       {"cusolver_fp32", on_device(true, false, true)},
       {"cusolver_irs", TimeCusolverIrs},
       {"fp64", on_device(false, false, false)},
       {"mixed", on_device(true, false, false)},
       {"auto", on_device(false, true, false)},
       {"dposv", [](const Case& c) { return TimeOnHost(c, nullptr); }},
       {"eigen", on_host(ceres::EIGEN, false)},
       {"eigen_mixed", on_host(ceres::EIGEN, true)},
       {"lapack", on_host(ceres::LAPACK, false)},
       {"lapack_mixed", on_host(ceres::LAPACK, true)}});
}

double ParseAtLeastOne(const char* flag, const std::string& text) {
  char* end = nullptr;
  const double value = std::strtod(text.c_str(), &end);
  if (*end != '\0' || !(value >= 1 && value <= 1e18)) ThrowBadFlag(flag, text);
  return value;
}

int Main(const std::vector<std::string>&) {
  constexpr double kRadius = 1e8;
  const std::vector<std::string> methods = Split(FLAGS_methods, ',');
  for (const std::string& method : methods) ParseMethod(method);
  const auto context = DeviceContext::Acquire(kDefaultDevice);
  const internal::ScopedDevice current(context->device());
  std::printf("%s, %d threads\n%6s %-7s %-14s %10s %6s %5s %9s\n",
              context->properties().name, internal::HardwareThreads(), "size",
              "system", "method", "ms", "steps", "FP64", "error");
  for (const std::string& size_text : Split(FLAGS_sizes, ',')) {
    const int size =
        static_cast<int>(std::min(ParseAtLeastOne("sizes", size_text), 1e6));
    DeviceSystem system(context.get(), size);
    for (const std::string& name : Split(FLAGS_systems, ',')) {
      Case c = {*context, system, system.matrix(), {}};
      if (name == "lm")
        c.hints = {DenseCholesky::StoppingRule::kModelGain, kRadius};
      for (const std::string& method : methods) {
        system.SetSpectrum(name == "lm"
                               ? test::GaugeSpectrum(size, kRadius)
                               : test::GeometricSpectrum(
                                     size, ParseAtLeastOne("systems", name)));
        const Timing timing = ParseMethod(method)(c);
        std::printf("%6d %-7s %-14s %10.3f %6d %5d %9.1e\n", size, name.c_str(),
                    method.c_str(), timing.milliseconds,
                    timing.result.num_refinement_iterations,
                    timing.result.num_fp64_refactorizations,
                    system.BackwardError());
        std::fflush(stdout);
      }
    }
  }
  return 0;
}

}  // namespace
}  // namespace ceres_gpu::examples

int main(int argc, char** argv) {
  return ceres_gpu::examples::RunProgram(
      argc, argv,
      {"Times dense Cholesky solves on a GPU host. Each row also gives the\n"
       "refinement steps, the FP64 refactorisations and the backward error.",
       {{"Benchmark", {"sizes", "methods", "systems", "repeat_seconds"}}}},
      ceres_gpu::examples::Main);
}
