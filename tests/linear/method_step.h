// Takes one step of the solver, by each of its methods on each side.

#ifndef CERES_GPU_TESTS_LINEAR_METHOD_STEP_H_
#define CERES_GPU_TESTS_LINEAR_METHOD_STEP_H_

#include <ostream>
#include <vector>

#include "minimizer/model.h"
#include "program/problem_reader.h"
#include "support/test_support.h"

#ifdef CERES_GPU_WITH_CUDA
#include "platform/device_context.h"
#endif

namespace ceres_gpu::internal {

// A side, and a way to solve the reduced system there.
struct Method {
  enum Kind {
    kDense,
    kTiles,
    kCholmod,
    kReusedFp64,
    kReusedMixed,
    kImplicitJacobi,
    kImplicit,
    kExplicit
  };

  bool is_iterative() const { return kind >= kReusedFp64; }
  bool reuses() const { return kind == kReusedFp64 || kind == kReusedMixed; }

  ReducedMethod reported() const {
    return kind == kDense || reuses() ? ReducedMethod::kDenseCholesky
           : !is_iterative()          ? ReducedMethod::kSparseCholesky
           : kind == kExplicit        ? ReducedMethod::kExplicitCg
                                      : ReducedMethod::kImplicitCg;
  }

  void Apply(LinearSolverOptions* options) const {
    using SparseFactor = LinearSolverOptions::SparseFactor;
    options->cholesky.dense_linear_algebra_library_type = library;
    if (kind == kTiles) options->forced_sparse_factor = SparseFactor::kTiles;
    if (kind == kCholmod)
      options->forced_sparse_factor = SparseFactor::kCholmod;
    options->forces_factor_reuse = reuses();
    options->cholesky.use_mixed_precision_solves = kind == kReusedMixed;
    options->eta = 1e-24;
    if (kind < kImplicitJacobi) return;
    options->type = ceres::ITERATIVE_SCHUR;
    options->preconditioner =
        kind == kImplicitJacobi ? ceres::JACOBI : ceres::SCHUR_JACOBI;
    options->use_explicit_schur_complement = kind == kExplicit;
  }

  ceres::DenseLinearAlgebraLibraryType library;
  Kind kind;
};

inline std::ostream& operator<<(std::ostream& stream, const Method& method) {
  constexpr const char* kNames[] = {
      "Dense",       "Tiles",          "Cholmod",  "ReusedFp64",
      "ReusedMixed", "ImplicitJacobi", "Implicit", "Explicit"};
  return stream << (method.library == ceres::CUDA ? "Cuda" : "Eigen")
                << kNames[method.kind];
}

inline std::vector<Method> AllMethods() {
  std::vector<Method> methods;
  for (const auto library : {ceres::EIGEN, ceres::CUDA}) {
    for (int kind = Method::kDense; kind <= Method::kExplicit; ++kind)
      methods.push_back({library, static_cast<Method::Kind>(kind)});
  }
  return methods;
}

class MethodTest : public testing::TestWithParam<Method> {
 protected:
  static constexpr double kRadius = 100;

  struct Outcome {
    Model::Step step;
    ModelStatistics statistics;
  };

  void SetUp() override {
    if (GetParam().library == ceres::CUDA) {
      SKIP_WITHOUT_GPU();
    }
  }

  // Leaves the problem's values after the step for kRadius.
  static Outcome TakeStep(const ceres::Problem& problem,
                          ceres::LinearSolverType type, int num_threads) {
    const Program program = ReadProblem(problem, nullptr, num_threads);
    ModelOptions options;
    options.num_threads = options.linear_solver.cholesky.num_threads =
        num_threads;
    options.max_lm_diagonal = 1e32;
    options.linear_solver.type = type;
    GetParam().Apply(&options.linear_solver);
#ifdef CERES_GPU_WITH_CUDA
    if (GetParam().library == ceres::CUDA) {
      const DeviceContext::Lease context =
          DeviceContext::Acquire(kDefaultDevice);
      const ScopedDevice current(context->device());
      Outcome outcome =
          TakeStep(*cuda::CreateModel(program, options, context.get()));
      EXPECT_EQ(context->used_bytes(), 0);
      return outcome;
    }
#endif
    return TakeStep(*host::CreateModel(program, options, nullptr));
  }

 private:
  static Outcome TakeStep(Model& model) {
    EXPECT_TRUE(model.Linearize(true));
    // A step before the one that counts must leave nothing behind, except a
    // factor to reuse.
    model.ComputeStep(1);
    const Model::Step step = model.ComputeStep(kRadius);
    EXPECT_TRUE(step.is_valid);
    EXPECT_TRUE(model.EvaluateCandidate(1).cost);
    model.AcceptCandidate();
    model.KeepCurrentAsBest();
    model.StoreBest();
    const ModelStatistics statistics = model.statistics();
    if (const LinearSolverStatistics& linear = statistics.linear_solver;
        linear.reduced_system_size > 0) {
      EXPECT_EQ(linear.method, GetParam().reported());
      EXPECT_EQ(linear.reduced_solver == "implicit CG, earlier factor",
                GetParam().reuses());
    }
    return {step, statistics};
  }
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_TESTS_LINEAR_METHOD_STEP_H_
