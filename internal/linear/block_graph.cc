#include "linear/block_graph.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ceres_gpu::internal {

BlockGraph::BlockGraph(std::vector<std::int32_t> column_begin,
                       const std::vector<std::uint64_t>& keys, int column_bits)
    : column_begin_(std::move(column_begin)),
      neighbor_begin_(column_begin_.size()) {
  const auto for_each_direction = [&](const auto& visit) {
    for (const std::uint64_t key : keys) {
      const auto i = static_cast<std::int32_t>(key >> column_bits);
      const auto j = static_cast<std::int32_t>(
          key & ((std::uint64_t{1} << column_bits) - 1));
      if (i == j) continue;
      visit(i, j);
      visit(j, i);
    }
  };
  for_each_direction(
      [&](std::int32_t from, std::int32_t) { ++neighbor_begin_[from + 1]; });
  std::partial_sum(neighbor_begin_.begin(), neighbor_begin_.end(),
                   neighbor_begin_.begin());
  neighbors_.resize(neighbor_begin_.back());
  std::vector<std::int64_t> next = neighbor_begin_;
  for_each_direction([&](std::int32_t from, std::int32_t to) {
    neighbors_[next[from]++] = to;
  });
}

BlockGraph::Neighbors BlockGraph::later_neighbors(std::int32_t block) const {
  const Neighbors all = neighbors(block);
  return {std::upper_bound(all.first, all.last, block), all.last};
}

std::vector<std::int32_t> Ranks(const std::vector<std::int32_t>& order) {
  std::vector<std::int32_t> ranks(order.size());
  for (std::size_t i = 0; i < order.size(); ++i)
    ranks[order[i]] = static_cast<std::int32_t>(i);
  return ranks;
}

}  // namespace ceres_gpu::internal
