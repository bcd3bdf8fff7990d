// Each task streams a fixed range of cells into sums of its own, and those are
// then added in order. Reading the matrix once bounds it.

#include <algorithm>
#include <cstring>

#include "linear/transpose_product.h"
#include "platform/simd.h"

namespace ceres_gpu::internal::host {
namespace {

constexpr std::int64_t kMaxRanges = 32;
constexpr std::int64_t kMinCellsPerRange = 1024;

class CpuTransposeProduct final : public TransposeProduct {
 public:
  CpuTransposeProduct(Executor& executor, const CellMatrix::View& matrix,
                      std::int32_t num_columns)
      : executor_(executor),
        matrix_(matrix),
        num_columns_(num_columns),
        // A range must also be worth the clearing and adding of its sums.
        num_ranges_(std::clamp<std::int64_t>(
            matrix.num_cells / std::max<std::int64_t>(kMinCellsPerRange,
                                                      matrix.num_column_blocks),
            1, kMaxRanges)),
        stride_(RoundUp(num_columns, 8)),
        sums_(executor.memory(), 2 * num_ranges_ * stride_) {}

  void Apply(const double* values, const double* x, const double* minuend,
             double* y, double* squared_norms) override {
    ParallelFor(executor_.num_threads(), num_ranges_,
                [&](std::int64_t range, int) {
                  RunVectorized<4>([&](auto width) {
                    squared_norms == nullptr
                        ? SumRange<width(), false>(range, values, x)
                        : SumRange<width(), true>(range, values, x);
                  });
                });
    executor_.ForEach(num_columns_, [&](std::int64_t column) {
      const auto total = [&](int part) {
        double sum = 0;
        for (std::int64_t range = 0; range < num_ranges_; ++range)
          sum += sums_.data()[(2 * range + part) * stride_ + column];
        return sum;
      };
      y[column] = minuend == nullptr ? total(0) : minuend[column] - total(0);
      if (squared_norms != nullptr) squared_norms[column] = total(1);
    });
  }

 private:
  template <int kWidth, bool kNorms>
  void SumRange(std::int64_t range, const double* values, const double* x) {
    double* products = sums_.data() + 2 * range * stride_;
    double* norms = products + stride_;
    std::fill_n(products, kNorms ? 2 * stride_ : stride_, 0.0);
    const std::int64_t end = (range + 1) * matrix_.num_cells / num_ranges_;
    for (std::int64_t i = range * matrix_.num_cells / num_ranges_; i < end;
         ++i) {
      const Cell cell = matrix_.cells[i];
      const int width = matrix_.width(cell.column_block);
      const std::int32_t first_column = matrix_.column_begin[cell.column_block];
      ForEachLaneGroup<kWidth>(width, [&](int c, auto zero) {
        using Lanes = decltype(zero);
        Lanes product = zero;
        Lanes norm = zero;
        for (std::int64_t r = 0; r < cell.height(); ++r) {
          const auto a =
              LoadLanes<Lanes>(values + cell.offset() + r * width + c);
          product += a * x[cell.first_row + r];
          norm += a * a;
        }
        AddLanes(products + first_column + c, product);
        if (kNorms) AddLanes(norms + first_column + c, norm);
      });
    }
  }

  Executor& executor_;
  const CellMatrix::View matrix_;
  const std::int64_t num_columns_;
  const std::int64_t num_ranges_;
  const std::int64_t stride_;
  // By range: the products, then the norms.
  Buffer<double> sums_;
};

}  // namespace

std::unique_ptr<TransposeProduct> TransposeProduct::Create(
    Executor& executor, const CellMatrix::View& matrix,
    std::int32_t num_columns) {
  return std::make_unique<CpuTransposeProduct>(executor, matrix, num_columns);
}

}  // namespace ceres_gpu::internal::host
