#include "ceres_gpu/array_problem.h"

namespace ceres_gpu {

ArrayProblem::ParameterArrayId ArrayProblem::AddParameterArray(
    Span<double> values, int block_size) {
  parameter_arrays_.push_back({values, block_size});
  return {static_cast<int>(parameter_arrays_.size()) - 1};
}

void ArrayProblem::SetManifold(ParameterArrayId parameters,
                               const ceres::Manifold* manifold) {
  if (ParameterArray* array = Find(parameters)) array->manifold = manifold;
}

void ArrayProblem::SetConstant(ParameterArrayId parameters) {
  if (ParameterArray* array = Find(parameters)) array->is_constant = true;
}

void ArrayProblem::SetConstant(ParameterArrayId parameters,
                               std::int64_t block) {
  if (ParameterArray* array = Find(parameters))
    array->constant_blocks.push_back(block);
}

void ArrayProblem::SetBounds(ParameterArrayId parameters, std::int64_t block,
                             int coordinate, double lower, double upper) {
  if (ParameterArray* array = Find(parameters))
    array->bounds.push_back({block, coordinate, lower, upper});
}

ArrayProblem::ParameterArray* ArrayProblem::Find(ParameterArrayId parameters) {
  if (parameters.index >= 0 &&
      parameters.index < static_cast<int>(parameter_arrays_.size()))
    return &parameter_arrays_[parameters.index];
  saw_unknown_id_ = true;
  return nullptr;
}

}  // namespace ceres_gpu
