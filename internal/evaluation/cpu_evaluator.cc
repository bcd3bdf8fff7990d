// The Evaluator of a CPU solve: threads write the Jacobian where it stays.

#include "evaluation/evaluator.h"

namespace ceres_gpu::internal::host {
namespace {

class CpuEvaluator final : public Evaluator {
 public:
  CpuEvaluator(Executor& executor, const Program& program,
               const Structure& structure, const ParameterSpace& space)
      : num_threads_(executor.num_threads()),
        evaluator_(program, AllBatches(executor, program, structure, space)) {}

  void Start(detail::Pass pass, const double* x, bool,
             Linearization* result) override {
    evaluator_.Begin(pass, x);
    ParallelFor(
        num_threads_, evaluator_.num_chunks(), [&](std::int64_t index, int) {
          if (pass != detail::Pass::kJacobian)
            return evaluator_.Evaluate(index, nullptr, nullptr);
          const HostEvaluator::Chunk& chunk = evaluator_.chunks()[index];
          evaluator_.Evaluate(
              index, result->jacobian.data() + chunk.first_jacobian_value,
              result->residuals.data() + chunk.first_residual);
        });
  }

  double Cost() const override { return evaluator_.Cost(); }

 private:
  std::vector<HostEvaluator::Batch> AllBatches(Executor& executor,
                                               const Program& program,
                                               const Structure& structure,
                                               const ParameterSpace& space) {
    std::vector<HostEvaluator::Batch> batches;
    for (const ResidualBatch& batch : program.batches)
      batches.push_back(
          tables_.Add(executor, program, structure, space, batch));
    return batches;
  }

  int num_threads_;
  HostTables tables_;
  HostEvaluator evaluator_;
};

}  // namespace

std::unique_ptr<Evaluator> Evaluator::Create(Executor& executor,
                                             const Program& program,
                                             const Structure& structure,
                                             const ParameterSpace& space) {
  return std::make_unique<CpuEvaluator>(executor, program, structure, space);
}

}  // namespace ceres_gpu::internal::host
