#include "linear/block_orderings.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace ceres_gpu::internal {
namespace {

// Liu's algorithm, by place in `order`.
std::vector<std::int32_t> Parents(const BlockGraph& graph,
                                  const BlockOrder& order) {
  const std::int32_t none = graph.num_blocks();
  const std::vector<std::int32_t> rank = Ranks(order);
  std::vector<std::int32_t> parent(none, none);
  std::vector<std::int32_t> ancestor(none, none);
  for (std::int32_t j = 0; j < none; ++j) {
    for (const std::int32_t neighbor : graph.neighbors(order[j])) {
      for (std::int32_t i = rank[neighbor]; i < j;
           i = std::exchange(ancestor[i], j)) {
        if (ancestor[i] == none) parent[i] = j;
      }
    }
  }
  return parent;
}

class Dissection {
 public:
  Dissection(const BlockGraph& graph, const BlockOrder& sweep)
      : sweep_(sweep),
        reach_(sweep.size()),
        separator_size_(sweep.size() + 1),
        is_taken_(sweep.size()) {
    const std::vector<std::int32_t> rank = Ranks(sweep);
    for (std::int32_t place = 0; place < graph.num_blocks(); ++place) {
      std::int32_t reach = place;
      for (const std::int32_t neighbor : graph.neighbors(sweep[place]))
        reach = std::min(reach, rank[neighbor]);
      reach_[place] = reach;
      ++separator_size_[reach + 1];
      --separator_size_[place + 1];
    }
    std::partial_sum(separator_size_.begin(), separator_size_.end(),
                     separator_size_.begin());
  }

  // Appends the blocks of places [begin, end) that no separator has taken.
  void Append(std::int32_t begin, std::int32_t end, int depth,
              BlockOrder* order) {
    if (depth == 0 || end - begin < kMinPlaces) {
      // The last piece has its separator on the left, and works towards it.
      const bool is_reversed = end == static_cast<std::int32_t>(sweep_.size());
      for (std::int32_t k = begin; k < end; ++k) {
        const std::int32_t place = is_reversed ? begin + end - 1 - k : k;
        if (!is_taken_[place]) order->push_back(sweep_[place]);
      }
      return;
    }
    const std::int32_t cut = ThinnestCut(begin, end);
    BlockOrder separator;
    for (std::int32_t place = cut; place < end; ++place) {
      if (is_taken_[place] || reach_[place] >= cut) continue;
      is_taken_[place] = true;
      separator.push_back(sweep_[place]);
    }
    Append(begin, cut, depth - 1, order);
    Append(cut, end, depth - 1, order);
    order->insert(order->end(), separator.begin(), separator.end());
  }

 private:
  static constexpr std::int32_t kMinPlaces = 16;

  // Within the middle quarter.
  std::int32_t ThinnestCut(std::int32_t begin, std::int32_t end) const {
    const std::int32_t margin = (end - begin) / 8 * 3;
    const auto sizes = separator_size_.begin();
    return static_cast<std::int32_t>(
        std::min_element(sizes + begin + margin, sizes + end - margin) - sizes);
  }

  const BlockOrder& sweep_;
  // By place: the first place among its own and its neighbours'.
  std::vector<std::int32_t> reach_;
  // By place: how many from there on reach before it.
  std::vector<std::int32_t> separator_size_;
  std::vector<bool> is_taken_;
};

}  // namespace

EliminationTree PostOrder(const BlockGraph& graph, const BlockOrder& order) {
  const std::int32_t root = graph.num_blocks();
  const std::vector<std::int32_t> parent = Parents(graph, order);
  std::vector<std::int32_t> size(root + 1, 1);
  for (std::int32_t i = 0; i < root; ++i) size[parent[i]] += size[i];
  std::vector<std::int32_t> by_size(root);
  std::iota(by_size.begin(), by_size.end(), 0);
  std::stable_sort(
      by_size.begin(), by_size.end(),
      [&](std::int32_t a, std::int32_t b) { return size[a] > size[b]; });

  EliminationTree tree{order, parent, parent};
  std::vector<std::int32_t> place(root + 1, root);
  // By subtree: its first place that no child has yet.
  std::vector<std::int32_t> next(root + 1, 0);
  for (const std::int32_t i : by_size) {
    next[i] = next[parent[i]];
    next[parent[i]] += size[i];
    place[i] = next[i] + size[i] - 1;
    tree.order[place[i]] = order[i];
    tree.parent[place[i]] = place[parent[i]];
    tree.subtree_size[place[i]] = size[i];
  }
  return tree;
}

BlockOrder SweepOrder(const BlockGraph& graph) {
  const std::int32_t num_blocks = graph.num_blocks();
  // The blocks before `end` are not visited yet, and stay sorted by how many of
  // their neighbours are.
  BlockOrder order(num_blocks);
  std::iota(order.begin(), order.end(), 0);
  std::iter_swap(order.end() - 1,
                 std::max_element(order.begin(), order.end(),
                                  [&](std::int32_t a, std::int32_t b) {
                                    return graph.neighbors(a).size() <
                                           graph.neighbors(b).size();
                                  }));
  std::vector<std::int32_t> rank = Ranks(order);
  std::vector<std::int32_t> count(num_blocks, 0);
  std::vector<std::int32_t> count_end(num_blocks, num_blocks);
  for (std::int32_t end = num_blocks - 1; end > 0; --end) {
    for (const std::int32_t neighbor : graph.neighbors(order[end])) {
      if (rank[neighbor] >= end) continue;
      std::int32_t& last = count_end[count[neighbor]++];
      last = std::min(last, end) - 1;
      const std::int32_t other = order[last];
      std::swap(order[rank[neighbor]], order[last]);
      std::swap(rank[neighbor], rank[other]);
    }
  }
  return PostOrder(graph, order).order;
}

BlockOrder Dissect(const BlockGraph& graph, const BlockOrder& sweep,
                   int depth) {
  if (depth == 0) return sweep;
  BlockOrder order;
  Dissection(graph, sweep).Append(0, graph.num_blocks(), depth, &order);
  return order;
}

}  // namespace ceres_gpu::internal
