// Solves A x = b for a dense symmetric positive definite A, on the CPU or GPU,
// in FP64 or by refining a low-precision factor to the same accuracy. See
// docs/dense_cholesky.md.
//
// Every call returns when its work is done, reports failure in its Result, and
// gives the same bits for the same input on the same machine. One thread at a
// time may use an object.

#ifndef CERES_GPU_DENSE_CHOLESKY_H_
#define CERES_GPU_DENSE_CHOLESKY_H_

#include <cstdint>
#include <limits>
#include <memory>
#include <string>

#include "ceres/types.h"
#include "ceres_gpu/device.h"
#include "ceres_gpu/host_device.h"

namespace ceres_gpu {

class DenseCholesky {
 public:
  struct Options {
    ceres::DenseLinearAlgebraLibraryType dense_linear_algebra_library_type =
        ceres::EIGEN;
    bool use_mixed_precision_solves = false;
    // Lets the library choose the precision, unless mixed precision is on.
    bool automatic_precision = false;
    // 0 refines until the stopping rule is met. N > 0 allows N steps, and then
    // FP64 takes over.
    int max_num_refinement_iterations = 0;
    // False gives the low-precision solve as it is.
    bool refine_mixed_precision_solves = true;
    // With CUDA, the threads that upload a matrix from host memory.
    int num_threads = 1;
    int device = kDefaultDevice;
    // All GPU work follows what is queued on this stream, which must outlive
    // the object. Null is the default stream.
    CUstream_st* stream = nullptr;
  };

  // Column-major, in host memory or, with CUDA, device memory. Only the lower
  // triangle is used, and nothing is written.
  struct Matrix {
    const double* values = nullptr;
    std::int64_t size = 0;
    std::int64_t leading_dimension = 0;
  };

  enum class StoppingRule {
    kBackwardError,  // A normwise backward error of 1e-15.
    kModelGain,      // Enough for a Levenberg-Marquardt step.
  };

  struct Hints {
    StoppingRule stopping_rule = StoppingRule::kBackwardError;
    // The trust-region radius, if A holds damping of its diagonal / radius.
    double radius = std::numeric_limits<double>::infinity();
  };

  enum class Status {
    kSuccess,
    kNumericalFailure,  // Not positive definite in FP64, or not finite.
    kOutOfMemory,
    kFatalError,  // An invalid argument, or an error from CUDA.
  };

  // What one call did.
  struct Result {
    Status status = Status::kSuccess;
    std::string message;
    // The factorisation that was tried first: "FP64", "FP32" or "split FP16".
    std::string precision;
    int num_low_precision_factorizations = 0;
    int num_refinement_iterations = 0;
    int num_fp64_refactorizations = 0;

    bool ok() const { return status == Status::kSuccess; }
  };

  // Returns null, with the reason in `error`, if the back end cannot run here.
  static std::unique_ptr<DenseCholesky> Create(const Options& options,
                                               std::string* error = nullptr);

  virtual ~DenseCholesky() = default;

  // `matrix` must stay as it is until the last Solve. `rhs` and `solution` may
  // be one array, and each may be in any memory that the matrix may be in.
  virtual Result Factorize(const Matrix& matrix, const Hints& hints) = 0;
  virtual Result Solve(const double* rhs, double* solution) = 0;
  virtual Result FactorAndSolve(const Matrix& matrix, const Hints& hints,
                                const double* rhs, double* solution) = 0;
};

// The two GPU back ends by name: DenseCholesky::Create with the library and the
// precision set.
struct CUDADenseCholesky {
  static std::unique_ptr<DenseCholesky> Create(DenseCholesky::Options options,
                                               std::string* error = nullptr);
};
struct CUDADenseCholeskyMixedPrecision {
  static std::unique_ptr<DenseCholesky> Create(DenseCholesky::Options options,
                                               std::string* error = nullptr);
};

}  // namespace ceres_gpu

#endif  // CERES_GPU_DENSE_CHOLESKY_H_
