#include "solver/forward.h"

#include <algorithm>
#include <deque>
#include <memory>

#include "ceres/problem.h"
#include "program/array_reader.h"
#include "program/evaluation_callback.h"
#include "program/incidence.h"
#include "solver/options.h"
#include "solver/solve_with_ceres.h"

namespace ceres_gpu::internal {
namespace {

// One functor of an array.
class FunctorAdapter final : public ceres::CostFunction {
 public:
  FunctorAdapter(const FunctorType& type, const void* functor)
      : type_(type), functor_(functor) {
    set_num_residuals(type.num_residuals);
    mutable_parameter_block_sizes()->assign(type.block_sizes.begin(),
                                            type.block_sizes.end());
  }

  bool Evaluate(const double* const* parameters, double* residuals,
                double** jacobians) const override {
    if (jacobians == nullptr)
      return type_.evaluate(functor_, parameters, residuals, nullptr);
    // The functor computes every Jacobian, wanted or not.
    double* all[detail::kMaxFunctorArguments];
    std::vector<double> unwanted;
    for (std::size_t a = 0; a < type_.block_sizes.size(); ++a) {
      if (jacobians[a] == nullptr && unwanted.empty()) {
        unwanted.resize(std::size_t{1} * type_.num_residuals *
                        *std::max_element(type_.block_sizes.begin(),
                                          type_.block_sizes.end()));
      }
      all[a] = jacobians[a] != nullptr ? jacobians[a] : unwanted.data();
    }
    return type_.evaluate(functor_, parameters, residuals, all);
  }

 private:
  const FunctorType& type_;
  const void* functor_;
};

// An ArrayProblem as a ceres::Problem. Values in device memory are solved in a
// copy.
class ProblemOfArrays {
 public:
  explicit ProblemOfArrays(const ArrayProblem& arrays)
      : program_(ReadArrays(arrays)), problem_(UnownedParts()) {
    host::Executor executor(1, nullptr);
    const host::Incidence incidence = host::FindIncidence(executor, program_);
    for (std::size_t id = 0; id < program_.sets.size(); ++id) {
      values_.push_back(host::BorrowForHost(executor, program_.sets[id].values,
                                            program_.sets[id].num_values()));
      AddParameterBlocks(arrays.parameter_arrays()[id], id);
    }
    for (std::size_t id = 0; id < program_.batches.size(); ++id) {
      const ResidualBatch& batch = program_.batches[id];
      const FunctorType& type = *batch.functor_type;
      functors_.push_back(host::BorrowForHost(
          executor, static_cast<const std::byte*>(batch.functors),
          batch.count * static_cast<std::int64_t>(type.functor_bytes)));
      std::vector<double*> blocks(batch.arguments.size());
      for (std::int64_t i = 0; i < batch.count; ++i) {
        for (std::size_t a = 0; a < blocks.size(); ++a)
          blocks[a] =
              Block(batch.arguments[a].set, incidence.indices[id][a].data[i]);
        problem_.AddResidualBlock(
            &adapters_.emplace_back(
                type, functors_.back().data + i * type.functor_bytes),
            const_cast<ceres::LossFunction*>(*batch.losses.data()), blocks);
      }
    }
  }

  ceres::Problem* problem() { return &problem_; }

  void StoreCopies() const {
    for (std::size_t id = 0; id < values_.size(); ++id) {
      const Buffer<double>& copy = values_[id].copy;
      if (!copy.empty())
        CopyAnyMemory(program_.sets[id].values, copy.data(), copy.bytes());
    }
  }

 private:
  static ceres::Problem::Options UnownedParts() {
    ceres::Problem::Options options;
    options.cost_function_ownership = options.loss_function_ownership =
        options.manifold_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
    options.disable_all_safety_checks = true;
    return options;
  }

  double* Block(std::size_t set, std::int64_t index) const {
    return const_cast<double*>(values_[set].data) +
           index * program_.sets[set].size;
  }

  void AddParameterBlocks(const ArrayProblem::ParameterArray& array,
                          std::size_t id) {
    for (std::int64_t i = 0; i < program_.sets[id].count; ++i) {
      problem_.AddParameterBlock(Block(id, i), array.block_size,
                                 const_cast<ceres::Manifold*>(array.manifold));
      if (array.is_constant) problem_.SetParameterBlockConstant(Block(id, i));
    }
    for (const std::int64_t i : array.constant_blocks)
      problem_.SetParameterBlockConstant(Block(id, i));
    for (const ArrayProblem::Bound& bound : array.bounds) {
      problem_.SetParameterLowerBound(Block(id, bound.block), bound.coordinate,
                                      bound.lower);
      problem_.SetParameterUpperBound(Block(id, bound.block), bound.coordinate,
                                      bound.upper);
    }
  }

  const Program program_;
  std::vector<host::Borrowed<double>> values_;
  std::vector<host::Borrowed<std::byte>> functors_;
  std::deque<FunctorAdapter> adapters_;
  ceres::Problem problem_;
};

// Ceres's own checks let these through, and then it ends the process.
void RefuseWhatAborts(const ceres::Solver::Options& options,
                      const ceres::Problem& problem) {
  if (options.minimizer_type != ceres::TRUST_REGION) return;
  const ceres::PreconditionerType preconditioner = options.preconditioner_type;
  const bool suits_cgnr = preconditioner == ceres::IDENTITY ||
                          preconditioner == ceres::JACOBI ||
                          preconditioner == ceres::SUBSET;
  if ((options.linear_solver_type == ceres::CGNR && !suits_cgnr) ||
      (options.linear_solver_type == ceres::ITERATIVE_SCHUR &&
       preconditioner == ceres::SUBSET)) {
    throw InvalidProblem(std::string(ceres::LinearSolverTypeToString(
                             options.linear_solver_type)) +
                         " cannot use the " +
                         ceres::PreconditionerTypeToString(preconditioner) +
                         " preconditioner.");
  }
  if (options.use_inner_iterations &&
      EvaluationCallbackOf(problem) != nullptr) {
    throw InvalidProblem(
        "Inner iterations cannot be used with EvaluationCallbacks.");
  }
}

}  // namespace

void Forward(const Solver::Options& options, ceres::Problem* problem,
             const std::string& reason, Solver::Summary* summary) {
  RefuseWhatAborts(options, *problem);
  ceres::Solver::Options plain = WithoutCuda(options);
  for (auto* ordering :
       {&plain.linear_solver_ordering, &plain.inner_iteration_ordering}) {
    if (*ordering)
      *ordering = std::make_shared<ceres::ParameterBlockOrdering>(**ordering);
  }
  // In Ceres, mixed precision is unrefined unless a number of steps is given.
  std::string error;
  const bool drops_mixed = plain.use_mixed_precision_solves &&
                           ((options.refine_mixed_precision_solves &&
                             plain.max_num_refinement_iterations == 0) ||
                            !plain.IsValid(&error));
  if (drops_mixed) plain.use_mixed_precision_solves = false;

  *summary = {};
  SolveWithCeres(plain, problem, summary);
  summary->backend = Backend::kCeres;
  summary->device = "CPU";
  summary->fallback_reason = "solved by ceres::Solve" +
                             std::string(drops_mixed ? " in FP64: " : ": ") +
                             reason;
  summary->num_residual_blocks_on_host = problem->NumResidualBlocks();
}

void Forward(const Solver::Options& options, ArrayProblem* problem,
             const std::string& reason, Solver::Summary* summary) {
  ProblemOfArrays converted(*problem);
  Forward(options, converted.problem(), reason, summary);
  if (summary->IsSolutionUsable()) converted.StoreCopies();
}

}  // namespace ceres_gpu::internal
