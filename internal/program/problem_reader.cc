#include "program/problem_reader.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <string>
#include <tuple>
#include <typeinfo>

#include "platform/parallel_for.h"
#include "program/builtin_losses.h"
#include "program/evaluation_callback.h"
#include "program/parameter_blocks.h"

namespace ceres_gpu::internal {
namespace {

constexpr std::int64_t kResidualBlocksPerChunk = 4096;

// Equal for residual blocks that can share a batch.
struct Shape {
  auto Tied() const {
    return std::tie(functor_type, has_builtin_loss, num_residuals,
                    argument_kinds);
  }
  bool operator<(const Shape& other) const { return Tied() < other.Tied(); }
  bool operator==(const Shape& other) const { return Tied() == other.Tied(); }

  const FunctorType* functor_type = nullptr;
  bool has_builtin_loss = false;
  int num_residuals = 0;
  std::vector<int> argument_kinds;
};

// Consecutive residual blocks, which one thread reads.
struct Chunk {
  struct Row {
    const ceres::CostFunction* cost_function;
    const ceres::LossFunction* loss;
    int group;
  };
  // The chunk's rows of one shape.
  struct Group {
    Shape shape;
    std::int64_t count = 0;
    int batch = 0;
    std::int64_t position_in_batch = 0;
  };

  std::vector<Row> rows;
  std::vector<std::int32_t> arguments;
  std::vector<Group> groups;
};

// Where a parameter block went; a set of -1 marks an unused block.
struct Place {
  int set = -1;
  std::int32_t index = 0;
};

class ProblemReader {
 public:
  ProblemReader(const ceres::Problem& problem, int num_threads)
      : problem_(problem),
        num_threads_(num_threads),
        blocks_(problem, num_threads),
        places_(blocks_.size()),
        set_of_kind_(blocks_.num_kinds(), -1) {}

  Program Read(const ceres::ParameterBlockOrdering* ordering) && {
    program_.evaluation_callback = EvaluationCallbackOf(problem_);
    std::vector<ceres::ResidualBlockId> ids;
    problem_.GetResidualBlocks(&ids);
    const auto num_ids = static_cast<std::int64_t>(ids.size());
    chunks_.resize(CeilDiv(num_ids, kResidualBlocksPerChunk));
    ParallelForRanges(num_threads_, num_ids, kResidualBlocksPerChunk,
                      [&](std::int64_t begin, std::int64_t end) {
                        chunks_[begin / kResidualBlocksPerChunk] =
                            ReadChunk(&ids[begin], end - begin);
                      });
    FormSets();
    FormBatches();
    program_.Number();
    ParallelFor(num_threads_, static_cast<std::int64_t>(chunks_.size()),
                [&](std::int64_t chunk, int) { FillBatches(&chunks_[chunk]); });
    ReadSizesAndBounds();
    if (ordering != nullptr) ReadOrdering(*ordering);
    return std::move(program_);
  }

 private:
  Chunk ReadChunk(const ceres::ResidualBlockId* ids, std::int64_t count) const {
    Chunk chunk;
    chunk.rows.reserve(count);
    std::map<Shape, int> groups;
    std::vector<double*> addresses;
    Shape shape;
    const std::type_info* known_class = nullptr;
    bool is_functor = false;
    int group = -1;
    for (std::int64_t i = 0; i < count; ++i) {
      const ceres::CostFunction* cost_function =
          problem_.GetCostFunctionForResidualBlock(ids[i]);
      const ceres::LossFunction* loss =
          problem_.GetLossFunctionForResidualBlock(ids[i]);
      if (known_class != &typeid(*cost_function)) {
        known_class = &typeid(*cost_function);
        // An evaluation callback may change a functor, so no copy would do.
        is_functor =
            program_.evaluation_callback == nullptr &&
            dynamic_cast<const FunctorCostFunction*>(cost_function) != nullptr;
      }
      shape.functor_type =
          is_functor ? &static_cast<const FunctorCostFunction*>(cost_function)
                            ->functor_type()
                     : nullptr;
      shape.has_builtin_loss = is_functor && RecognizeLoss(loss).has_value();
      shape.num_residuals = cost_function->num_residuals();
      shape.argument_kinds.clear();
      problem_.GetParameterBlocksForResidualBlock(ids[i], &addresses);
      for (const double* address : addresses) {
        chunk.arguments.push_back(blocks_.Find(address));
        shape.argument_kinds.push_back(blocks_[chunk.arguments.back()].kind);
      }
      if (group < 0 || !(chunk.groups[group].shape == shape)) {
        const auto [entry, is_new] = groups.try_emplace(shape, groups.size());
        if (is_new) chunk.groups.push_back({shape});
        group = entry->second;
      }
      ++chunk.groups[group].count;
      chunk.rows.push_back({cost_function, loss, group});
    }
    return chunk;
  }

  void FormSets() {
    for (const Chunk& chunk : chunks_) {
      for (const std::int32_t id : chunk.arguments) {
        if (places_[id].set >= 0) continue;
        const ParameterBlocks::Block& block = blocks_[id];
        int& set_index = set_of_kind_[block.kind];
        if (set_index < 0) {
          set_index = static_cast<int>(program_.sets.size());
          ParameterSet& set = program_.sets.emplace_back();
          set.size = block.size;
          set.tangent_size = block.is_constant ? 0 : block.given_tangent_size;
        }
        ParameterSet& set = program_.sets[set_index];
        places_[id] = {set_index, set.count++};
        set.blocks.push_back(blocks_.address(id));
        if (block.manifold != nullptr) set.manifolds.push_back(block.manifold);
      }
    }
  }

  void FormBatches() {
    std::map<Shape, int> batches;
    for (Chunk& chunk : chunks_) {
      for (Chunk::Group& group : chunk.groups) {
        const auto [entry, is_new] =
            batches.try_emplace(group.shape, batches.size());
        if (is_new) program_.batches.emplace_back();
        group.batch = entry->second;
        group.position_in_batch = program_.batches[group.batch].count;
        program_.batches[group.batch].count += group.count;
      }
    }
    for (const auto& [shape, index] : batches) {
      ResidualBatch& batch = program_.batches[index];
      batch.num_residuals = shape.num_residuals;
      batch.functor_type = shape.functor_type;
      batch.losses = {HostMemory(), batch.count};
      if (shape.functor_type == nullptr) {
        batch.cost_functions = {HostMemory(), batch.count};
      } else {
        batch.functor_storage = {
            HostMemory(), batch.count * static_cast<std::int64_t>(
                                            shape.functor_type->functor_bytes)};
        batch.functors = batch.functor_storage.data();
      }
      batch.index_storage = {
          HostMemory(),
          batch.count * static_cast<std::int64_t>(shape.argument_kinds.size())};
      for (const int kind : shape.argument_kinds) {
        batch.arguments.push_back(
            {set_of_kind_[kind],
             batch.index_storage.data() + batch.num_arguments() * batch.count});
      }
    }
  }

  void FillBatches(Chunk* chunk) {
    const std::int32_t* argument = chunk->arguments.data();
    for (const Chunk::Row& row : chunk->rows) {
      Chunk::Group& group = chunk->groups[row.group];
      ResidualBatch& batch = program_.batches[group.batch];
      const std::int64_t i = group.position_in_batch++;
      batch.losses.data()[i] = row.loss;
      if (batch.functor_type == nullptr) {
        batch.cost_functions.data()[i] = row.cost_function;
      } else {
        const std::size_t bytes = batch.functor_type->functor_bytes;
        std::memcpy(batch.functor_storage.data() + i * bytes,
                    static_cast<const FunctorCostFunction*>(row.cost_function)
                        ->functor_bytes(),
                    bytes);
      }
      for (int position = 0; position < batch.num_arguments(); ++position) {
        batch.index_storage.data()[position * batch.count + i] =
            places_[*argument++].index;
      }
    }
    *chunk = {};
  }

  void ReadSizesAndBounds() {
    ProblemSize& given = program_.given_size;
    given.parameter_blocks = blocks_.size();
    given.residual_blocks = program_.num_residual_blocks;
    given.residuals = program_.num_residuals;
    for (std::int32_t id = 0; id < blocks_.size(); ++id) {
      const ParameterBlocks::Block& block = blocks_[id];
      given.parameters += block.size;
      given.effective_parameters += block.given_tangent_size;
      if (!block.has_bounds || places_[id].set < 0) continue;
      program_.AllocateBounds();
      const std::int64_t first = program_.sets[places_[id].set].first_value +
                                 std::int64_t{places_[id].index} * block.size;
      for (int i = 0; i < block.size; ++i) {
        program_.lower_bounds[first + i] =
            problem_.GetParameterLowerBound(blocks_.address(id), i);
        program_.upper_bounds[first + i] =
            problem_.GetParameterUpperBound(blocks_.address(id), i);
      }
    }
  }

  void ReadOrdering(const ceres::ParameterBlockOrdering& ordering) {
    std::int64_t num_variable = 0;
    for (const ParameterSet& set : program_.sets)
      num_variable += set.tangent_size > 0 ? set.count : 0;
    if (num_variable == 0) return;

    const int first_group =
        ordering.NumGroups() > 0 ? ordering.MinNonZeroGroup() : 0;
    std::map<int, int> group_sizes;
    std::vector<std::uint8_t> eliminated(program_.num_parameter_blocks);
    std::int64_t num_ordered = 0;
    for (const auto& [group, addresses] : ordering.group_to_elements()) {
      int size = 0;
      for (const double* address : addresses) {
        const std::int32_t id = blocks_.Find(address);
        if (id < 0)
          throw InvalidProblem(
              "The linear solver ordering holds a block that is not in the "
              "problem.");
        if (places_[id].set < 0 || blocks_[id].is_constant) continue;
        ++size;
        eliminated[program_.sets[places_[id].set].first_block +
                   places_[id].index] = group == first_group;
      }
      num_ordered += size;
      if (size > 0) group_sizes[group] = size;
    }
    if (ordering.NumGroups() > 0 && group_sizes.count(first_group) == 0) {
      throw LeftToCeres(
          "the first group of the ordering has no variable block, so nothing "
          "is eliminated");
    }
    if (num_ordered != num_variable) {
      throw InvalidProblem(
          "The problem has " + std::to_string(num_variable) +
          " variable parameter blocks, but the linear solver ordering has " +
          std::to_string(num_ordered) + " of them.");
    }
    if (group_sizes.size() < 2) return;
    program_.eliminated = std::move(eliminated);
    for (const auto& [group, size] : group_sizes)
      program_.ordering_group_sizes.push_back(size);
  }

  const ceres::Problem& problem_;
  const int num_threads_;
  const ParameterBlocks blocks_;
  std::vector<Place> places_;
  std::vector<int> set_of_kind_;
  std::vector<Chunk> chunks_;
  Program program_;
};

}  // namespace

Program ReadProblem(const ceres::Problem& problem,
                    const ceres::ParameterBlockOrdering* ordering,
                    int num_threads) {
  return ProblemReader(problem, num_threads).Read(ordering);
}

}  // namespace ceres_gpu::internal
