// The precision and refinement policy of every DenseCholesky.
//
// A low-precision factor of the unit-diagonal, slightly shifted matrix
// preconditions conjugate gradients on the FP64 matrix itself. If that factor
// breaks down, or the iteration meets non-positive curvature or runs out of
// steps, the matrix is factored again in FP64. Only a failure in FP64 is
// reported, so mixed precision solves whatever FP64 solves.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_REFINED_CHOLESKY_H_
#define CERES_GPU_INTERNAL_CHOLESKY_REFINED_CHOLESKY_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "ceres_gpu/dense_cholesky.h"
#include "cholesky/backend.h"
#include "krylov/conjugate_gradients.h"

namespace ceres_gpu::internal {

// One call of DenseCholesky: a factorisation, a solve, or both.
struct CholeskyCall {
  std::optional<MatrixView> matrix;
  DenseCholesky::Hints hints;
  bool solves = false;
  const double* rhs = nullptr;
  double* solution = nullptr;
};

class RefinedCholesky {
 public:
  RefinedCholesky(const DenseCholesky::Options& options,
                  std::unique_ptr<CholeskyBackend> backend);

  // What this class allocates beside the factor.
  static std::int64_t WorkspaceBytes(std::int64_t size);

  // Sets up what the first factorisation of this size needs.
  void Prepare(std::int64_t size);

  // Takes a valid call, on a matrix that is not empty, in the back end's
  // memory. Returns when the work is done.
  void Run(const CholeskyCall& call, DenseCholesky::Result* result);

  // The last factor as it is, unrefined, until the next factorisation.
  ConjugateGradients::Preconditioner Factor();

 private:
  // What is kept from call to call while the size stays the same.
  struct Workspace {
    Precision precision = Precision::kFp64;
    std::unique_ptr<Factorization> factor;
    std::unique_ptr<ConjugateGradients> cg;
    Buffer<double> scale;
    Buffer<double> rhs_copy;
    // The number of steps that the last refinement took.
    int last_num_steps = 3;
    // The radius at which low precision last cost more than FP64.
    std::optional<double> losing_radius;
  };

  bool PrefersLowPrecision() const;
  void UseFactor(Precision precision);
  void Reserve(Buffer<double>* vector);
  void Factorize(DenseCholesky::Result* result);
  void RefactorInFp64(DenseCholesky::Result* result);
  void Solve(const double* rhs, double* solution,
             DenseCholesky::Result* result);
  CgStoppingRule ChooseStoppingRule() const;
  bool Refine(const double* rhs, double* solution,
              DenseCholesky::Result* result);

  DenseCholesky::Options options_;
  std::unique_ptr<CholeskyBackend> backend_;
  MatrixView matrix_;
  DenseCholesky::Hints hints_;
  Workspace workspace_;
  // Until the next factorisation, every solve fails.
  bool factor_failed_ = false;
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_REFINED_CHOLESKY_H_
