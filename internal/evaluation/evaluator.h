// Evaluates a program at a point, with results on the executor.

#ifndef CERES_GPU_INTERNAL_EVALUATION_EVALUATOR_H_
#define CERES_GPU_INTERNAL_EVALUATION_EVALUATOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "evaluation/host_evaluator.h"
#include "evaluation/parameter_space.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

class Evaluator {
 public:
  // Its arguments must outlive it.
  static std::unique_ptr<Evaluator> Create(Executor& executor,
                                           const Program& program,
                                           const Structure& structure,
                                           const ParameterSpace& space);

  virtual ~Evaluator() = default;

  // Starts a pass at x. Only the Jacobian pass needs `result` and the space's
  // PlusJacobians. `is_new_point` is false if the last pass had the same
  // values.
  virtual void Start(detail::Pass pass, const double* x, bool is_new_point,
                     Linearization* result) = 0;
  // Waits for the pass. It is not finite if any residual block failed.
  virtual double Cost() const = 0;

  std::int64_t num_residual_blocks_on_device = 0;
  std::vector<std::string> host_evaluation_reasons;
};

// Keeps the tables of the batches that the host evaluates within its reach.
class HostTables {
 public:
  HostEvaluator::Batch Add(Executor& executor, const Program& program,
                           const Structure& structure,
                           const ParameterSpace& space,
                           const ResidualBatch& batch) {
    const std::int64_t functor_bytes =
        batch.functor_type == nullptr
            ? 0
            : batch.count * batch.functor_type->functor_bytes;
    HostEvaluator::Batch tables{
        &batch,
        Keep(executor, static_cast<const std::byte*>(batch.functors),
             functor_bytes),
        {},
        Keep(executor, structure.jacobian_begin.data() + batch.first_block,
             batch.count + 1),
        Keep(executor, structure.placements.data() + batch.first_slot,
             batch.count * batch.num_arguments())};
    for (const ResidualBatch::Argument& argument : batch.arguments) {
      const ParameterSet& set = program.sets[argument.set];
      tables.arguments.push_back({Keep(executor, argument.indices, batch.count),
                                  nullptr,
                                  space.plus_jacobians_on_host(argument.set),
                                  set.size, set.tangent_size});
    }
    return tables;
  }

 private:
  template <class T>
  const T* Keep(Executor& executor, const T* array, std::int64_t size) {
    copies_.push_back(BorrowForHost(
        executor, reinterpret_cast<const std::byte*>(array), size * sizeof(T)));
    return reinterpret_cast<const T*>(copies_.back().data);
  }

  std::vector<Borrowed<std::byte>> copies_;
};

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_EVALUATION_EVALUATOR_H_
