#include "program/independent_set.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {
namespace {

// Bundle adjustment needs one or two rounds. A chain would need one for every
// other block, so after these the rest stay in the reduced system.
constexpr int kMaxRounds = 8;

// Each candidate becomes `role_of_candidates`, and every other variable block
// is reduced. Null makes all blocks candidates.
void Start(Executor& executor, const Incidence::View view,
           const std::uint8_t* candidates, Role role_of_candidates,
           Buffer<Role>* roles) {
  Role* role = roles->data();
  executor.ForEach(roles->size(), [=] CERES_GPU_KERNEL(std::int64_t block) {
    const int size = view.tangent_size[block];
    const bool is_candidate = size <= kMaxEliminatedSize &&
                              (candidates == nullptr || candidates[block] != 0);
    role[block] = size == 0      ? Role::kNone
                  : is_candidate ? role_of_candidates
                                 : Role::kReduced;
  });
}

bool IsIndependent(Executor& executor, const Incidence::View view,
                   std::int64_t num_rows, const std::uint8_t* chosen) {
  return !FindFirst(executor, num_rows, [=] CERES_GPU_KERNEL(std::int64_t row) {
    int count = 0;
    for (int slot = view.slot_begin[row]; slot < view.slot_begin[row + 1];
         ++slot)
      count += chosen[view.slot_block[slot]];
    return count > 1;
  });
}

// One round of the greedy choice, for all blocks at once: a block is eliminated
// if it comes first among the undecided blocks of every row that it is in.
// Returns the number of blocks left undecided.
std::int64_t ChooseRound(Executor& executor, const Incidence::View view,
                         std::int64_t num_rows, Buffer<Role>* roles) {
  Buffer<std::uint8_t> flags =
      AllocateZeros<std::uint8_t>(executor, 2 * roles->size());
  std::uint8_t* is_outranked = flags.data();
  std::uint8_t* has_eliminated_neighbour = flags.data() + roles->size();
  Role* role = roles->data();

  executor.ForEach(num_rows, [=] CERES_GPU_KERNEL(std::int64_t row) {
    std::int32_t first = -1;
    for (int slot = view.slot_begin[row]; slot < view.slot_begin[row + 1];
         ++slot) {
      const std::int32_t block = view.slot_block[slot];
      if (role[block] != Role::kUndecided) continue;
      const bool leads =
          first < 0 || view.degree[block] < view.degree[first] ||
          (view.degree[block] == view.degree[first] && block < first);
      if (first >= 0)
        SetFlag<std::uint8_t>(is_outranked + (leads ? first : block), 1);
      if (leads) first = block;
    }
  });
  executor.ForEach(num_rows, [=] CERES_GPU_KERNEL(std::int64_t row) {
    bool has_winner = false;
    for (int slot = view.slot_begin[row]; slot < view.slot_begin[row + 1];
         ++slot) {
      const std::int32_t block = view.slot_block[slot];
      has_winner |= role[block] == Role::kUndecided && !is_outranked[block];
    }
    for (int slot = view.slot_begin[row];
         has_winner && slot < view.slot_begin[row + 1]; ++slot) {
      const std::int32_t block = view.slot_block[slot];
      if (is_outranked[block])
        SetFlag<std::uint8_t>(has_eliminated_neighbour + block, 1);
    }
  });
  return executor
      .Reduce<std::int64_t>(
          roles->size(),
          [=] CERES_GPU_KERNEL(std::int64_t block) {
            if (role[block] == Role::kUndecided && !is_outranked[block])
              role[block] = Role::kEliminated;
            if (has_eliminated_neighbour[block]) role[block] = Role::kReduced;
            return std::int64_t{role[block] == Role::kUndecided};
          })
      .Get();
}

void ReduceTheUndecided(Executor& executor, Buffer<Role>* roles) {
  Role* role = roles->data();
  executor.ForEach(roles->size(), [=] CERES_GPU_KERNEL(std::int64_t block) {
    if (role[block] == Role::kUndecided) role[block] = Role::kReduced;
  });
}

}  // namespace

Buffer<Role> ChooseRoles(Executor& executor, const Program& program,
                         const Incidence& incidence, bool eliminate) {
  Buffer<Role> roles = Allocate<Role>(executor, program.num_parameter_blocks);
  const Incidence::View view = incidence.view();
  if (!eliminate) {
    Start(executor, view, nullptr, Role::kReduced, &roles);
  } else if (!program.eliminated.empty()) {
    const Buffer<std::uint8_t> chosen = ToBuffer(executor, program.eliminated);
    if (!IsIndependent(executor, view, program.num_residual_blocks,
                       chosen.data())) {
      throw InvalidProblem(
          "The first elimination group of the linear solver ordering is not an "
          "independent set: two of its blocks share a residual block.");
    }
    Start(executor, view, chosen.data(), Role::kEliminated, &roles);
  } else {
    Start(executor, view, nullptr, Role::kUndecided, &roles);
    for (int round = 0; round < kMaxRounds; ++round) {
      if (ChooseRound(executor, view, program.num_residual_blocks, &roles) == 0)
        return roles;
    }
    ReduceTheUndecided(executor, &roles);
  }
  return roles;
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
