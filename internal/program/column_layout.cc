#include "program/column_layout.h"

#include <algorithm>
#include <tuple>
#include <unordered_map>

#include "platform/scramble.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

// A block in more than this share of the rows, such as shared intrinsics, goes
// last. There its row of the upper triangle is short, and no one thread has to
// form all its products.
constexpr std::uint64_t kHubDivisor = 4;

struct ReducedBlock {
  // Equal for blocks that merge; 0 for a block that stays alone.
  std::uint64_t signature;
  std::int32_t block;
  std::int32_t size;
  bool is_hub;
  // The results.
  std::int32_t leader;
  std::int32_t column_block;
  std::int32_t first_column;
};

struct Totals {
  CERES_GPU_HOST_DEVICE void operator+=(const Totals& other) {
    eliminated_blocks += other.eliminated_blocks;
    eliminated_columns += other.eliminated_columns;
    reduced_blocks += other.reduced_blocks;
    if (other.max_eliminated_size > max_eliminated_size)
      max_eliminated_size = other.max_eliminated_size;
  }
  std::int32_t eliminated_blocks;
  std::int32_t eliminated_columns;
  std::int32_t max_eliminated_size;
  std::int32_t reduced_blocks;
};

// By block, a hash of the set of its rows that have an eliminated block. Two
// blocks that collide merge needlessly, which is harmless: a cell's unused
// columns are zero.
Buffer<std::uint64_t> Signatures(Executor& executor, const Program& program,
                                 const Incidence::View view, const Role* role) {
  Buffer<std::uint64_t> signatures =
      AllocateZeros<std::uint64_t>(executor, program.num_parameter_blocks);
  const bool can_merge = std::any_of(
      program.batches.begin(), program.batches.end(),
      [](const ResidualBatch& batch) { return batch.num_arguments() > 2; });
  if (!can_merge) return signatures;
  executor.Histogram(
      program.num_slots, view.slot_block,
      [=] CERES_GPU_KERNEL(std::int64_t slot) {
        const std::int32_t row = view.slot_row[slot];
        bool has_eliminated = false;
        for (int other = view.slot_begin[row]; other < view.slot_begin[row + 1];
             ++other) {
          has_eliminated |= role[view.slot_block[other]] == Role::kEliminated;
        }
        return has_eliminated ? Scramble(static_cast<std::uint64_t>(row) + 1)
                              : std::uint64_t{0};
      },
      signatures.data());
  return signatures;
}

// Sorts the blocks into their final order, and returns the column blocks'
// offsets.
std::vector<std::int32_t> Merge(std::vector<ReducedBlock>* blocks) {
  std::unordered_map<std::uint64_t, const ReducedBlock*> leaders;
  for (ReducedBlock& block : *blocks) {
    const ReducedBlock* leader =
        block.signature == 0
            ? &block
            : leaders.try_emplace(block.signature, &block).first->second;
    block.leader = leader->block;
    block.is_hub = leader->is_hub;
  }
  std::sort(blocks->begin(), blocks->end(),
            [](const ReducedBlock& a, const ReducedBlock& b) {
              return std::tie(a.is_hub, a.leader, a.block) <
                     std::tie(b.is_hub, b.leader, b.block);
            });
  std::vector<std::int32_t> begin;
  std::int32_t column = 0;
  for (ReducedBlock& block : *blocks) {
    if (block.leader == block.block) begin.push_back(column);
    block.column_block = static_cast<std::int32_t>(begin.size()) - 1;
    block.first_column = column;
    column += block.size;
  }
  begin.push_back(column);
  return begin;
}

}  // namespace

ColumnLayout LayOutColumns(Executor& executor, const Program& program,
                           const Incidence& incidence,
                           const Buffer<Role>& roles) {
  const std::int64_t num_blocks = program.num_parameter_blocks;
  const Incidence::View view = incidence.view();
  const Role* role = roles.data();

  const Pending<Totals> pending_totals = executor.Reduce<Totals>(
      num_blocks, [=] CERES_GPU_KERNEL(std::int64_t block) {
        const std::int32_t size = view.tangent_size[block];
        return role[block] == Role::kEliminated
                   ? Totals{1, size, size, 0}
                   : Totals{0, 0, 0, role[block] == Role::kReduced};
      });
  // One scan ranks the eliminated blocks in its low half and the reduced in its
  // high.
  const Buffer<std::int64_t> ranks = Offsets<std::int64_t>(
      executor, num_blocks, [=] CERES_GPU_KERNEL(std::int64_t block) {
        return std::int64_t{role[block] == Role::kReduced} << 32 |
               std::int64_t{role[block] == Role::kEliminated};
      });
  const Buffer<std::int32_t> columns = Offsets<std::int32_t>(
      executor, num_blocks, [=] CERES_GPU_KERNEL(std::int64_t block) {
        return role[block] == Role::kEliminated ? view.tangent_size[block] : 0;
      });
  const Buffer<std::uint64_t> signatures =
      Signatures(executor, program, view, role);
  const Totals totals = pending_totals.Get();

  ColumnLayout layout;
  layout.num_eliminated_columns = totals.eliminated_columns;
  layout.max_eliminated_size = totals.max_eliminated_size;
  layout.num_unmerged_blocks = totals.reduced_blocks;
  layout.first_column = Allocate<std::int32_t>(executor, num_blocks);
  layout.column_block = Allocate<std::int32_t>(executor, num_blocks);
  layout.eliminated_begin =
      Allocate<std::int32_t>(executor, totals.eliminated_blocks + 1);
  Buffer<ReducedBlock> reduced_blocks =
      Allocate<ReducedBlock>(executor, totals.reduced_blocks);

  std::int32_t* first_column = layout.first_column.data();
  std::int32_t* column_block = layout.column_block.data();
  std::int32_t* eliminated_begin = layout.eliminated_begin.data();
  ReducedBlock* reduced = reduced_blocks.data();
  const std::int64_t* rank = ranks.data();
  const std::int32_t* column = columns.data();
  const std::uint64_t* signature = signatures.data();
  const std::uint64_t hub_degree = program.num_residual_blocks / kHubDivisor;
  executor.ForEach(num_blocks + 1, [=] CERES_GPU_KERNEL(std::int64_t block) {
    const auto eliminated_rank =
        static_cast<std::int32_t>(rank[block] & 0xFFFFFFFF);
    if (block == num_blocks || role[block] == Role::kEliminated)
      eliminated_begin[eliminated_rank] = column[block];
    if (block == num_blocks) return;
    first_column[block] = role[block] == Role::kEliminated ? column[block] : -1;
    column_block[block] = eliminated_rank;
    if (role[block] != Role::kReduced) return;
    reduced[rank[block] >> 32] = {signature[block],
                                  static_cast<std::int32_t>(block),
                                  view.tangent_size[block],
                                  view.degree[block] > hub_degree,
                                  0,
                                  0,
                                  0};
  });

  // The reduced blocks are few, so the host orders them.
  std::vector<ReducedBlock> ordered = ToVector(executor, reduced_blocks);
  layout.reduced_begin_on_host = Merge(&ordered);
  layout.reduced_begin = ToBuffer(executor, layout.reduced_begin_on_host);
  executor.Import(reduced, ordered.data(), reduced_blocks.bytes());
  executor.ForEach(totals.reduced_blocks, [=] CERES_GPU_KERNEL(std::int64_t i) {
    first_column[reduced[i].block] =
        totals.eliminated_columns + reduced[i].first_column;
    column_block[reduced[i].block] = reduced[i].column_block;
  });
  return layout;
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
