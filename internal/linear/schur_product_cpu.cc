// A task forms a strip of rows of S in a panel that stays in its cache. For
// each cell of the strip's column block, the cells that it multiplies follow it
// in memory, so no list of products is needed. The panel's loads and stores
// bound it.

#include <algorithm>
#include <type_traits>

#include "linear/eliminated_sizes.h"
#include "linear/schur_product.h"

namespace ceres_gpu::internal::host {
namespace {

constexpr int kMaxStripRows = 16;
// The rows of a cell that are multiplied at once: all of a point's.
constexpr int kMaxDepth = 3;
constexpr int kPrefetchDistance = 14;
// Cache lines: a cell of F wherever it starts, and a short track's cells of Z.
constexpr int kPrefetchLinesOfF = 4;
constexpr int kPrefetchLinesOfZ = 12;

struct Strip {
  std::int32_t block;
  int first_row;  // Within the block.
  int num_rows;
};

// A block's sums are rows of whole vectors. The last column or two, which would
// leave a vector nearly empty, follow them as columns of kMaxStripRows.
template <int kWidth>
struct BlockLayout {
  // Masks, since RoundUp and % divide with a sign, and this runs for each cell.
  explicit BlockLayout(std::int64_t width)
      : num_columns((width & (kWidth - 1)) <= kWidth / 4 ? width & (kWidth - 1)
                                                         : 0),
        stride((width - num_columns + kWidth - 1) & -kWidth) {}

  std::int64_t FirstColumn(int num_rows) const { return num_rows * stride; }
  std::int64_t Size(int num_rows) const {
    return FirstColumn(num_rows) + num_columns * kMaxStripRows;
  }

  std::int64_t num_columns;
  std::int64_t stride;
};

// sums += a' b, where a is kDepth x num_rows, and b is one column.
template <int kWidth, int kDepth>
CERES_GPU_INLINE void AddColumn(const double* a, int num_rows, const double* b,
                                std::int64_t b_stride, double* sums) {
  double factors[kDepth];
  for (int k = 0; k < kDepth; ++k) factors[k] = b[k * b_stride];
  for (int r = 0; r < num_rows; r += kWidth) {
    auto sum = LoadLanes<Lanes<kWidth>>(sums + r);
    for (int k = 0; k < kDepth; ++k)
      sum += factors[k] * LoadLanes<Lanes<kWidth>>(a + k * kMaxStripRows + r);
    StoreLanes(sums + r, sum);
  }
}

// sums += a' b, where a is kDepth x num_rows, and b is kDepth x kVectors
// vectors. It may read b past its last column, into sums that are only padding.
template <int kWidth, int kDepth, int kVectors>
CERES_GPU_INLINE void AddTile(const double* a, int num_rows, const double* b,
                              std::int64_t b_stride, double* sums,
                              std::int64_t sums_stride) {
  Lanes<kWidth> columns[kDepth][kVectors];
  for (int k = 0; k < kDepth; ++k) {
    for (int v = 0; v < kVectors; ++v)
      columns[k][v] = LoadLanes<Lanes<kWidth>>(b + k * b_stride + v * kWidth);
  }
  for (int r = 0; r < num_rows; ++r, sums += sums_stride) {
    double factors[kDepth];
    for (int k = 0; k < kDepth; ++k) factors[k] = a[k * kMaxStripRows + r];
    for (int v = 0; v < kVectors; ++v) {
      auto sum = LoadLanes<Lanes<kWidth>>(sums + v * kWidth);
      for (int k = 0; k < kDepth; ++k) sum += factors[k] * columns[k][v];
      StoreLanes(sums + v * kWidth, sum);
    }
  }
}

// The sums of one strip, with a block for each column block that it has met.
class Panel {
 public:
  explicit Panel(const std::vector<std::int32_t>& column_begin)
      : column_begin_(column_begin), blocks_(column_begin.size() - 1) {
    const auto num_blocks = static_cast<std::int64_t>(blocks_.size());
    storage_ = Buffer<double>(
        HostMemory(),
        kMaxStripRows * (column_begin.back() + kValuePadding * num_blocks));
    next_ = storage_.data();
  }

  // Adds `sign` times the strip's rows of A'A. Every column block has kSize
  // columns, unless that is kDynamic.
  template <int kWidth, int kSize>
  void Add(Strip strip, const CellMatrix::View matrix, const double* values,
           double sign) {
    if (kSize != kDynamic) strip = {strip.block, 0, kSize};
    const std::int64_t width = SizeOr<kSize>(matrix.width(strip.block));
    const int end = matrix.by_column_begin[strip.block + 1];
    for (int position = matrix.by_column_begin[strip.block]; position < end;
         ++position) {
      __builtin_prefetch(matrix.cells +
                         matrix.by_column[std::min(
                             position + 2 * kPrefetchDistance, end - 1)]);
      const double* ahead =
          values + matrix
                       .cells[matrix.by_column[std::min(
                           position + kPrefetchDistance, end - 1)]]
                       .offset();
      for (int line = 0;
           line < (sign < 0 ? kPrefetchLinesOfZ : kPrefetchLinesOfF); ++line)
        __builtin_prefetch(ahead + 8 * line);

      const Cell* cell = matrix.cells + matrix.by_column[position];
      for (std::int64_t k = 0; k < cell->height(); k += kMaxDepth) {
        const int depth =
            std::min<int>(kMaxDepth, cell->height() - static_cast<int>(k));
        alignas(Lanes<kWidth>) double a[kMaxDepth * kMaxStripRows];
        for (int d = 0; d < depth; ++d) {
          const double* row =
              values + cell->offset() + (k + d) * width + strip.first_row;
          for (int r = 0; r < strip.num_rows; r += kWidth)
            StoreLanes(a + d * kMaxStripRows + r,
                       sign * LoadLanes<Lanes<kWidth>>(row + r));
        }
        if (depth == 3) {
          AddRow<kWidth, kSize, 3>(strip, a, matrix, cell, values, k);
        } else if (depth == 2) {
          AddRow<kWidth, kSize, 2>(strip, a, matrix, cell, values, k);
        } else {
          AddRow<kWidth, kSize, 1>(strip, a, matrix, cell, values, k);
        }
      }
    }
  }

  // Writes the strip out, and empties the panel.
  template <int kWidth>
  void Flush(const Strip& strip, const double* damping,
             const SchurTarget& target) {
    for (const std::int32_t j : met_) {
      const int width = column_begin_[j + 1] - column_begin_[j];
      const double* sums = std::exchange(blocks_[j], nullptr);
      const SchurTarget::Block block =
          target.Locate(column_begin_.data(), strip.block, j);
      const BlockLayout<kWidth> layout(width);
      const auto in_rows = static_cast<int>(width - layout.num_columns);
      const double* columns = sums + layout.FirstColumn(strip.num_rows);
      for (int k = 0; k < strip.num_rows; ++k, sums += layout.stride) {
        const int r = strip.first_row + k;
        double* row = block.values + r * block.stride;
        ForEachLaneGroup<4>(in_rows, [&](int c, auto zero) {
          StoreLanes(row + c, LoadLanes<decltype(zero)>(sums + c));
        });
        for (std::int64_t c = 0; c < layout.num_columns; ++c)
          row[in_rows + c] = columns[c * kMaxStripRows + k];
        if (j == strip.block) row[r] += damping[column_begin_[j] + r];
      }
    }
    met_.clear();
    next_ = storage_.data();
  }

 private:
  // Multiplies rows k on of `first` and of the cells after it in its row block.
  template <int kWidth, int kSize, int kDepth>
  void AddRow(const Strip strip, const double* a,
              const CellMatrix::View& matrix, const Cell* first,
              const double* values, std::int64_t k) {
    for (const Cell* cell = first; cell != matrix.cells + matrix.num_cells &&
                                   cell->first_row == first->first_row;
         ++cell) {
      const std::int64_t width =
          SizeOr<kSize>(matrix.width(cell->column_block));
      const BlockLayout<kWidth> layout(width);
      const std::int64_t stride = layout.stride;
      double* sums = blocks_[cell->column_block];
      if (sums == nullptr) {
        sums = blocks_[cell->column_block] =
            std::exchange(next_, next_ + layout.Size(strip.num_rows));
        std::fill(sums, next_, 0.0);
        met_.push_back(cell->column_block);
      }
      const double* b = values + cell->offset() + k * width;
      for (std::int64_t c = cell == first ? strip.first_row : 0; c < stride;
           c += 3 * kWidth) {
        if (stride - c >= 3 * kWidth) {
          AddTile<kWidth, kDepth, 3>(a, strip.num_rows, b + c, width, sums + c,
                                     stride);
        } else if (stride - c == 2 * kWidth) {
          AddTile<kWidth, kDepth, 2>(a, strip.num_rows, b + c, width, sums + c,
                                     stride);
        } else {
          AddTile<kWidth, kDepth, 1>(a, strip.num_rows, b + c, width, sums + c,
                                     stride);
        }
      }
      sums += layout.FirstColumn(strip.num_rows);
      for (std::int64_t c = 0; c < layout.num_columns; ++c) {
        AddColumn<kWidth, kDepth>(a, strip.num_rows, b + stride + c, width,
                                  sums + c * kMaxStripRows);
      }
    }
  }

  const std::vector<std::int32_t>& column_begin_;
  // By column block: its sums, or null.
  std::vector<double*> blocks_;
  std::vector<std::int32_t> met_;
  Buffer<double> storage_;
  double* next_;
};

class CpuSchurProduct final : public SchurProduct {
 public:
  CpuSchurProduct(Executor& executor, const CellMatrix::View& f,
                  const CellMatrix::View& z,
                  const std::vector<std::int32_t>& column_begin)
      : f_(f),
        z_(z),
        column_begin_(column_begin),
        uniform_width_(f.width(0)),
        panels_(executor.num_threads()) {
    for (std::int32_t block = 0; block < f.num_column_blocks; ++block) {
      if (f.width(block) != uniform_width_) uniform_width_ = 0;
      for (int row = 0; row < f.width(block); row += kMaxStripRows)
        strips_.push_back(
            {block, row, std::min(kMaxStripRows, f.width(block) - row)});
    }
  }

  void Form(const double* f_values, const double* z_values,
            const double* damping, const SchurTarget& target) override {
    const auto form = [&](auto size) {
      ParallelFor(static_cast<int>(panels_.size()),
                  static_cast<std::int64_t>(strips_.size()),
                  [&](std::int64_t task, int thread) {
                    if (!panels_[thread])
                      panels_[thread] = std::make_unique<Panel>(column_begin_);
                    Panel& panel = *panels_[thread];
                    const Strip strip = strips_[task];
                    RunVectorized([&](auto width) {
                      for (const bool is_f : {true, false})
                        panel.Add<width(), decltype(size)::value>(
                            strip, is_f ? f_ : z_, is_f ? f_values : z_values,
                            is_f ? 1 : -1);
                      panel.Flush<width()>(strip, damping, target);
                    });
                  });
    };
    // Poses, and cameras with three intrinsics.
    if (uniform_width_ == 6) return form(std::integral_constant<int, 6>());
    if (uniform_width_ == 9) return form(std::integral_constant<int, 9>());
    form(std::integral_constant<int, kDynamic>());
  }

 private:
  const CellMatrix::View f_;
  const CellMatrix::View z_;
  const std::vector<std::int32_t> column_begin_;
  // Of the column blocks, or 0 if they differ.
  int uniform_width_;
  std::vector<Strip> strips_;
  std::vector<std::unique_ptr<Panel>> panels_;
};

}  // namespace

std::unique_ptr<SchurProduct> SchurProduct::Create(
    Executor& executor, const CellMatrix::View& f, const CellMatrix::View& z,
    const std::vector<std::int32_t>& column_begin) {
  return std::make_unique<CpuSchurProduct>(executor, f, z, column_begin);
}

}  // namespace ceres_gpu::internal::host
