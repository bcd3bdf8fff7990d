// Each block gets a random position, which a few rounds of averaging over a
// sample of its neighbours pull towards theirs. Halving the positions along
// their widest axis, again and again, gives the groups.

#include <algorithm>
#include <numeric>
#include <vector>

#include "linear/block_graph.h"
#include "linear/nearness_order.cuh"
#include "platform/scramble.h"

namespace ceres_gpu::internal::cuda {
namespace {

constexpr int kNeighbors = 256;
constexpr int kRounds = 6;
constexpr int kAxes = 4;

struct alignas(16) Position {
  float along[kAxes];
};

// By block, kNeighbors blocks that each share one of its row blocks.
Buffer<std::int32_t> SampleNeighbors(Executor& executor,
                                     const CellMatrix::View matrix) {
  Buffer<std::int32_t> neighbors = Allocate<std::int32_t>(
      executor, std::int64_t{matrix.num_column_blocks} * kNeighbors);
  std::int32_t* neighbor = neighbors.data();
  executor.ForEach(neighbors.size(), [=] __device__(std::int64_t i) {
    const auto block = static_cast<std::int32_t>(i / kNeighbors);
    const std::int32_t first = matrix.by_column_begin[block];
    const std::int64_t count = matrix.by_column_begin[block + 1] - first;
    neighbor[i] = block;
    if (count == 0) return;
    const std::int32_t cell =
        matrix.by_column[first + i % kNeighbors * count / kNeighbors];
    const std::int32_t* row = matrix.cell_begin + matrix.cell_row_block[cell];
    const unsigned num_others = row[1] - row[0] - 1;
    if (num_others == 0) return;
    const std::int32_t other =
        row[0] + static_cast<unsigned>(Scramble(i)) % num_others;
    neighbor[i] = matrix.cells[other + (other >= cell)].column_block;
  });
  return neighbors;
}

std::vector<Position> FindPositions(Executor& executor,
                                    const Buffer<std::int32_t>& neighbors) {
  const std::int64_t num_blocks = neighbors.size() / kNeighbors;
  const std::int32_t* neighbor = neighbors.data();
  Buffer<Position> positions = Allocate<Position>(executor, num_blocks);
  Buffer<Position> averages = Allocate<Position>(executor, num_blocks);
  Position* start = positions.data();
  executor.ForEach(num_blocks * kAxes, [=] __device__(std::int64_t i) {
    start[i / kAxes].along[i % kAxes] = static_cast<std::int16_t>(Scramble(i));
  });
  for (int round = 0; round < kRounds; ++round) {
    const Position* position = positions.data();
    Position* average = averages.data();
    executor.ForEachTeam<kWarpSize>(
        num_blocks, [=] __device__(std::int64_t block, Team<kWarpSize> team) {
          Position sum = {};
          for (int k = team.lane; k < kNeighbors; k += team.size) {
            const Position other = position[neighbor[block * kNeighbors + k]];
            for (int a = 0; a < kAxes; ++a) sum.along[a] += other.along[a];
          }
          for (float& value : sum.along) value = team.Sum(value) / kNeighbors;
          if (team.lane == 0) average[block] = sum;
        });
    std::swap(positions, averages);
  }
  return ToVector(executor, positions);
}

void Halve(const std::vector<Position>& positions, int group_size,
           std::int32_t* begin, std::int32_t* end) {
  if (end - begin <= group_size) return;
  const auto along = [&](int axis) {
    return [&positions, axis](std::int32_t a, std::int32_t b) {
      return positions[a].along[axis] < positions[b].along[axis];
    };
  };
  float widths[kAxes];
  for (int axis = 0; axis < kAxes; ++axis) {
    const auto [low, high] = std::minmax_element(begin, end, along(axis));
    widths[axis] = positions[*high].along[axis] - positions[*low].along[axis];
  }
  std::int32_t* middle = begin + RoundUp((end - begin) / 2, group_size);
  std::nth_element(begin, middle, end,
                   along(std::max_element(widths, widths + kAxes) - widths));
  Halve(positions, group_size, begin, middle);
  Halve(positions, group_size, middle, end);
}

// How many more of the neighbours are in their block's group under `rank`.
std::int64_t Gain(Executor& executor, const Buffer<std::int32_t>& neighbors,
                  const std::int32_t* rank, int group_size) {
  const std::int32_t* neighbor = neighbors.data();
  const auto gain = [=] __device__(std::int64_t i) {
    const auto a = static_cast<std::int32_t>(i / kNeighbors);
    const std::int32_t b = neighbor[i];
    return std::int64_t{rank[a] / group_size == rank[b] / group_size} -
           (a / group_size == b / group_size);
  };
  return executor.Reduce<std::int64_t>(neighbors.size(), gain).Get();
}

}  // namespace

Buffer<std::int32_t> RankByNearness(Executor& executor,
                                    const CellMatrix::View& matrix,
                                    int group_size) {
  const Buffer<std::int32_t> neighbors = SampleNeighbors(executor, matrix);
  BlockOrder order(matrix.num_column_blocks);
  std::iota(order.begin(), order.end(), 0);
  Halve(FindPositions(executor, neighbors), group_size, order.data(),
        order.data() + order.size());
  Buffer<std::int32_t> ranks = ToBuffer(executor, Ranks(order));
  if (Gain(executor, neighbors, ranks.data(), group_size) <= 0) return {};
  return ranks;
}

}  // namespace ceres_gpu::internal::cuda
