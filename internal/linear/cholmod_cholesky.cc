#include "linear/cholmod_cholesky.h"

#include <algorithm>
#include <new>
#include <numeric>
#include <vector>

#include "cholesky/tile_routines.h"
#include "cholmod.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::internal {
namespace {

using Index = SuiteSparse_long;

// A lower triangle by columns, and its factor.
class Cholmod {
 public:
  Cholmod() {
    cholmod_l_start(&common);
    common.print = 0;
    common.nmethods = 1;
    common.quick_return_if_not_posdef = 1;
  }
  Cholmod(const Cholmod&) = delete;
  Cholmod& operator=(const Cholmod&) = delete;
  ~Cholmod() {
    cholmod_l_free_factor(&factor, &common);
    cholmod_l_free_sparse(&matrix, &common);
    cholmod_l_finish(&common);
  }

  // Our arguments are valid, so only memory can fail.
  void Check() const {
    if (common.status < CHOLMOD_OK) throw std::bad_alloc();
  }

  void AllocateMatrix(Index size, Index num_entries, int type) {
    matrix =
        cholmod_l_allocate_sparse(size, size, num_entries, /*sorted=*/1,
                                  /*packed=*/1, /*stype=*/-1, type, &common);
    Check();
  }

  // Without an order, takes minimum degree.
  void Analyze(int kind, Index* order) {
    common.supernodal = kind;
    common.method[0].ordering = order == nullptr ? CHOLMOD_AMD : CHOLMOD_GIVEN;
    factor = cholmod_l_analyze_p(matrix, order, nullptr, 0, &common);
    Check();
  }

  Index* column_begin() const { return static_cast<Index*>(matrix->p); }
  Index* rows() const { return static_cast<Index*>(matrix->i); }

  cholmod_common common;
  cholmod_sparse* matrix = nullptr;
  cholmod_factor* factor = nullptr;
};

class SupernodalCholesky final : public CholmodCholesky {
 public:
  SupernodalCholesky(const BlockGraph& graph, const BlockOrder& order,
                     int num_threads)
      : graph_(graph), num_threads_(num_threads), row_begin_(1) {
    for (std::int32_t i = 0; i < graph.num_blocks(); ++i) {
      Index length = graph.width(i);
      for (const std::int32_t j : graph.later_neighbors(i))
        length += graph.width(j);
      row_begin_.push_back(row_begin_.back() + length * graph.width(i));
    }
    cholmod_.AllocateMatrix(graph.num_columns(), row_begin_.back(),
                            CHOLMOD_REAL);
    cholmod_.column_begin()[graph.num_columns()] = row_begin_.back();
    ForEachRun([&](Index row, Index first_column, int width, Index, Index to) {
      if (first_column <= row) cholmod_.column_begin()[row] = to;
      std::iota(cholmod_.rows() + to, cholmod_.rows() + to + width,
                first_column);
    });
    std::vector<Index> columns;
    for (const std::int32_t block : order) {
      for (int k = 0; k < graph.width(block); ++k)
        columns.push_back(graph.first_column(block) + k);
    }
    cholmod_.Analyze(CHOLMOD_SUPERNODAL, columns.data());
  }

  bool FactorAndSolve(const double* values, double* vector) override {
    ForEachRun([&](Index, Index, int width, Index from, Index to) {
      std::copy_n(values + from, width,
                  static_cast<double*>(cholmod_.matrix->x) + to);
    });
    // With more threads, the bits would depend on their number.
    const std::shared_ptr<void> confined =
        LapackTileRoutines<double>().confine_threads();
    cholmod_l_factorize(cholmod_.matrix, cholmod_.factor, &cholmod_.common);
    cholmod_.Check();
    if (cholmod_.factor->minor < cholmod_.factor->n) return false;

    cholmod_dense rhs = {};
    rhs.nrow = rhs.nzmax = rhs.d = cholmod_.factor->n;
    rhs.ncol = 1;
    rhs.x = vector;
    rhs.xtype = CHOLMOD_REAL;
    rhs.dtype = CHOLMOD_DOUBLE;
    cholmod_dense* solution =
        cholmod_l_solve(CHOLMOD_A, cholmod_.factor, &rhs, &cholmod_.common);
    if (solution == nullptr) throw std::bad_alloc();
    std::copy_n(static_cast<double*>(solution->x), rhs.nrow, vector);
    cholmod_l_free_dense(&solution, &cholmod_.common);
    return true;
  }

 private:
  // Calls visit(row, first_column, width, from, to) for each row of each block,
  // with where it starts among our values and CHOLMOD's. Our rows are CHOLMOD's
  // columns, and it ignores what they have before the diagonal.
  template <class Visit>
  void ForEachRun(const Visit& visit) const {
    ParallelFor(num_threads_, graph_.num_blocks(), [&](std::int64_t task, int) {
      const auto i = static_cast<std::int32_t>(task);
      const Index height = graph_.width(i);
      const Index length = (row_begin_[i + 1] - row_begin_[i]) / height;
      Index done = 0;
      const auto visit_block = [&](std::int32_t j) {
        const int width = graph_.width(j);
        for (Index r = 0; r < height; ++r) {
          visit(graph_.first_column(i) + r, graph_.first_column(j), width,
                row_begin_[i] + done * height + r * width,
                row_begin_[i] + r * length + done);
        }
        done += width;
      };
      visit_block(i);
      for (const std::int32_t j : graph_.later_neighbors(i)) visit_block(j);
    });
  }

  const BlockGraph graph_;
  const int num_threads_;
  // By block row, and one more: its first value.
  std::vector<Index> row_begin_;
  Cholmod cholmod_;
};

}  // namespace

MinimumDegreeOrder::MinimumDegreeOrder(const BlockGraph& graph) {
  const std::int32_t num_blocks = graph.num_blocks();
  Cholmod cholmod;
  cholmod.AllocateMatrix(num_blocks, num_blocks + graph.num_edges(),
                         CHOLMOD_PATTERN);
  Index* row = cholmod.rows();
  for (std::int32_t i = 0; i < num_blocks; ++i) {
    *row++ = i;
    for (const std::int32_t j : graph.later_neighbors(i)) *row++ = j;
    cholmod.column_begin()[i + 1] = row - cholmod.rows();
  }
  cholmod.Analyze(CHOLMOD_SIMPLICIAL, nullptr);
  const auto* permutation = static_cast<const Index*>(cholmod.factor->Perm);
  order.assign(permutation, permutation + num_blocks);
  const double width = static_cast<double>(graph.num_columns()) / num_blocks;
  num_entries = cholmod.common.lnz * width * width;
  num_operations = cholmod.common.fl * width * width * width;
}

std::unique_ptr<CholmodCholesky> CholmodCholesky::Create(
    const BlockGraph& graph, const BlockOrder& order, int num_threads) {
  return std::make_unique<SupernodalCholesky>(graph, order, num_threads);
}

}  // namespace ceres_gpu::internal
