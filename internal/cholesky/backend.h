// What the refinement policy needs from a processor. Pointers are into the back
// end's memory. A device's functions only enqueue work, unless they say that
// they wait, and any function may throw DeviceError or std::bad_alloc.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_BACKEND_H_
#define CERES_GPU_INTERNAL_CHOLESKY_BACKEND_H_

#include <cstdint>
#include <memory>

#include "ceres_gpu/dense_cholesky.h"
#include "krylov/conjugate_gradients.h"
#include "platform/memory.h"

namespace ceres_gpu::internal {

using MatrixView = DenseCholesky::Matrix;

enum class Precision { kFp64, kLow };

// A Cholesky factor, in storage of its own, for matrices of one size.
class Factorization {
 public:
  virtual ~Factorization() = default;

  // Such as "FP32".
  virtual const char* precision() const = 0;

  // L L' = D A D + shift I, for D = diag(scale). In FP64, `scale` is null and
  // `shift` is 0. The scale must outlive the solves.
  virtual void Factorize(const MatrixView& matrix, const double* scale,
                         double shift) = 0;

  // solution = D (L L')^-1 D rhs; the two may be one array. Low precision
  // serves only as a preconditioner: it divides by cg->residual_norm = |D rhs|
  // to stay within its range. In FP64, `cg` may be null.
  virtual void Solve(const double* rhs, double* solution,
                     const CgState* cg) = 0;

  // The same in FP64, as accurately as the rule asks.
  virtual void SolveDirectly(const double* rhs, double* solution,
                             DenseCholesky::StoppingRule) {
    Solve(rhs, solution, nullptr);
  }

  // Waits, and says whether every pivot was positive and every solution finite
  // since the last call.
  virtual bool Succeeded() = 0;
};

// Estimated times, in units of one refinement step. They follow from the device
// and the size alone, so that choices made on them repeat.
struct FactorizationCosts {
  double fp64 = 0.0;  // With its one solve.
  double low_precision = 0.0;
};

class CholeskyBackend {
 public:
  virtual ~CholeskyBackend() = default;

  virtual Memory& memory() = 0;
  virtual FactorizationCosts Costs(std::int64_t size) const = 0;
  virtual std::unique_ptr<Factorization> CreateFactorization(
      Precision precision, std::int64_t size) = 0;
  virtual std::unique_ptr<CgBackend> CreateCgBackend() = 0;

  // scale = 1 / sqrt(diagonal).
  virtual void ComputeScale(const MatrixView& matrix, double* scale) = 0;
  // y = A x, as an operator of conjugate gradients.
  virtual void Multiply(const MatrixView& matrix, const double* x, double* y,
                        const CgState* cg) = 0;
  virtual void Copy(const double* from, std::int64_t size, double* to) = 0;
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_BACKEND_H_
