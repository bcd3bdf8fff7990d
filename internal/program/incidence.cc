#include "program/incidence.h"

#include <string>

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

void NumberRows(Executor& executor, const ResidualBatch& batch,
                Incidence* incidence) {
  std::int32_t* residual_begin =
      incidence->residual_begin.data() + batch.first_block;
  std::int32_t* slot_begin = incidence->slot_begin.data() + batch.first_block;
  const std::int32_t first_residual = batch.first_residual;
  const std::int32_t first_slot = batch.first_slot;
  const int num_residuals = batch.num_residuals;
  const int num_arguments = batch.num_arguments();
  executor.ForEach(batch.count + 1, [=] CERES_GPU_KERNEL(std::int64_t i) {
    residual_begin[i] =
        static_cast<std::int32_t>(first_residual + i * num_residuals);
    slot_begin[i] = static_cast<std::int32_t>(first_slot + i * num_arguments);
  });
}

// An index out of range gives the block -1.
void FillSlots(Executor& executor, const ResidualBatch& batch, int position,
               const ParameterSet& set, const std::int32_t* indices,
               Incidence* incidence) {
  std::int32_t* slot_block =
      incidence->slot_block.data() + batch.first_slot + position;
  std::int32_t* slot_row =
      incidence->slot_row.data() + batch.first_slot + position;
  const int stride = batch.num_arguments();
  const std::int32_t first_row = batch.first_block;
  const std::int32_t first_block = set.first_block;
  const std::int32_t count = set.count;
  executor.ForEach(batch.count, [=] CERES_GPU_KERNEL(std::int64_t i) {
    slot_block[i * stride] =
        indices[i] >= 0 && indices[i] < count ? first_block + indices[i] : -1;
    slot_row[i * stride] = static_cast<std::int32_t>(first_row + i);
  });
}

std::optional<std::int64_t> FindBadSlot(Executor& executor,
                                        const Incidence::View view,
                                        std::int64_t num_slots) {
  return FindFirst(
      executor, num_slots, [=] CERES_GPU_KERNEL(std::int64_t slot) {
        bool is_bad = view.slot_block[slot] < 0;
        for (std::int64_t earlier = view.slot_begin[view.slot_row[slot]];
             earlier < slot; ++earlier) {
          is_bad |= view.slot_block[earlier] == view.slot_block[slot];
        }
        return is_bad;
      });
}

std::string DescribeBadSlot(Executor& executor, const Program& program,
                            const Incidence& incidence, std::int64_t slot) {
  std::size_t id = program.batches.size() - 1;
  while (program.batches[id].first_slot > slot) --id;
  const ResidualBatch& batch = program.batches[id];
  const std::int64_t row = (slot - batch.first_slot) / batch.num_arguments();
  const std::int64_t position =
      (slot - batch.first_slot) % batch.num_arguments();
  const std::int32_t index =
      ReadValue(executor, incidence.indices[id][position].data + row);
  const std::int32_t count = program.sets[batch.arguments[position].set].count;
  return "Argument " + std::to_string(position) + " of residual block " +
         std::to_string(row) + " of residual array " + std::to_string(id) +
         " has the index " + std::to_string(index) +
         (index >= 0 && index < count
              ? ", the same block as an earlier argument."
              : ", which is out of range for an array of " +
                    std::to_string(count) + " blocks.");
}

void CountDegrees(Executor& executor, Incidence* incidence) {
  executor.Histogram(
      incidence->slot_block.size(), incidence->slot_block.data(),
      [] CERES_GPU_KERNEL(std::int64_t) { return std::uint64_t{1}; },
      incidence->degree.data());
}

void SetTangentSizes(Executor& executor, const ParameterSet& set,
                     Incidence* incidence) {
  std::int32_t* tangent_size = incidence->tangent_size.data() + set.first_block;
  const std::uint64_t* degree = incidence->degree.data() + set.first_block;
  const int size = set.tangent_size;
  executor.ForEach(set.count, [=] CERES_GPU_KERNEL(std::int64_t i) {
    tangent_size[i] = degree[i] > 0 ? size : 0;
  });
  const Buffer<std::int32_t> constant_blocks =
      ToBuffer(executor, set.constant_blocks);
  const std::int32_t* constant = constant_blocks.data();
  executor.ForEach(constant_blocks.size(),
                   [=] CERES_GPU_KERNEL(std::int64_t i) {
                     SetFlag(tangent_size + constant[i], 0);
                   });
}

}  // namespace

Incidence FindIncidence(Executor& executor, const Program& program) {
  Incidence incidence;
  incidence.residual_begin =
      AllocateZeros<std::int32_t>(executor, program.num_residual_blocks + 1);
  incidence.slot_begin =
      AllocateZeros<std::int32_t>(executor, program.num_residual_blocks + 1);
  incidence.slot_row = Allocate<std::int32_t>(executor, program.num_slots);
  incidence.slot_block = Allocate<std::int32_t>(executor, program.num_slots);
  for (const ResidualBatch& batch : program.batches) {
    NumberRows(executor, batch, &incidence);
    auto& indices = incidence.indices.emplace_back();
    for (int position = 0; position < batch.num_arguments(); ++position) {
      const ResidualBatch::Argument& argument = batch.arguments[position];
      indices.push_back(
          BorrowForKernels(executor, argument.indices, batch.count));
      FillSlots(executor, batch, position, program.sets[argument.set],
                indices.back().data, &incidence);
    }
  }
  const auto bad_slot =
      FindBadSlot(executor, incidence.view(), program.num_slots);
  if (bad_slot)
    throw InvalidProblem(
        DescribeBadSlot(executor, program, incidence, *bad_slot));

  incidence.degree =
      AllocateZeros<std::uint64_t>(executor, program.num_parameter_blocks);
  incidence.tangent_size =
      Allocate<std::int32_t>(executor, program.num_parameter_blocks);
  CountDegrees(executor, &incidence);
  for (const ParameterSet& set : program.sets)
    SetTangentSizes(executor, set, &incidence);
  return incidence;
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
