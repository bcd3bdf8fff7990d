// A thread sums one column over a run of its block's cells, so that
// neighbouring threads read neighbouring values; then a team adds each column's
// runs. Reading the matrix once bounds it.

#include "linear/transpose_product.h"

namespace ceres_gpu::internal::cuda {
namespace {

constexpr int kMinRunLength = 16;
constexpr int kLanesPerColumn = 16;

// Grows with the block, so that neither step is long when every row has the
// block.
__device__ int RunLength(int num_cells) {
  return max(kMinRunLength,
             static_cast<int>(sqrtf(static_cast<float>(num_cells))) / 8);
}

__device__ int NumCells(const CellMatrix::View& matrix, std::int64_t block) {
  return matrix.by_column_begin[block + 1] - matrix.by_column_begin[block];
}

Buffer<std::int64_t> PlanRuns(Executor& executor,
                              const CellMatrix::View matrix) {
  return Offsets<std::int64_t>(
      executor, matrix.num_column_blocks, [=] __device__(std::int64_t block) {
        return CeilDiv(NumCells(matrix, block),
                       RunLength(NumCells(matrix, block))) *
               matrix.width(block);
      });
}

void SumRuns(Executor& executor, const CellMatrix::View matrix,
             const std::int64_t* sum_begin, const double* values,
             const double* x, Buffer<double2>* sums) {
  double2* sum = sums->data();
  executor.ForEach(sums->size(), [=] __device__(std::int64_t i) {
    const std::int32_t block = FindBin(sum_begin, matrix.num_column_blocks, i);
    const unsigned width = matrix.width(block);
    const auto position = static_cast<unsigned>(i - sum_begin[block]);
    const int length = RunLength(NumCells(matrix, block));
    const int begin = matrix.by_column_begin[block] + position / width * length;
    const int count = min(length, matrix.by_column_begin[block + 1] - begin);
    const double* column = values + position % width;
    double product = 0;
    double norm = 0;
    // Several cells at a time, so that their chains of loads overlap.
    constexpr int kAtOnce = 4;
    for (int k = 0; k < count; k += kAtOnce) {
      Cell cells[kAtOnce];
      int max_height = 0;
#pragma unroll
      for (int u = 0; u < kAtOnce; ++u) {
        cells[u] =
            matrix.cells[matrix.by_column[begin + min(k + u, count - 1)]];
        max_height = max(max_height, cells[u].height());
      }
      for (std::int64_t r = 0; r < max_height; ++r) {
#pragma unroll
        for (int u = 0; u < kAtOnce; ++u) {
          const bool exists = k + u < count && r < cells[u].height();
          const double a = exists ? column[cells[u].offset() + r * width] : 0;
          product += a * (exists ? x[cells[u].first_row + r] : 0);
          norm += a * a;
        }
      }
    }
    sum[i] = {product, norm};
  });
}

void AddRuns(Executor& executor, const CellMatrix::View matrix,
             std::int32_t num_columns, const std::int64_t* sum_begin,
             const double2* sum, const double* minuend, double* y,
             double* squared_norms) {
  executor.ForEachTeam<kLanesPerColumn>(
      num_columns,
      [=] __device__(std::int64_t column, Team<kLanesPerColumn> team) {
        const std::int32_t block =
            FindBin(matrix.column_begin, matrix.num_column_blocks, column);
        const std::int64_t width = matrix.width(block);
        double product = 0;
        double norm = 0;
        for (std::int64_t i = sum_begin[block] + column -
                              matrix.column_begin[block] + team.lane * width;
             i < sum_begin[block + 1]; i += team.size * width) {
          product += sum[i].x;
          norm += sum[i].y;
        }
        product = team.Sum(product);
        norm = team.Sum(norm);
        if (team.lane != 0) return;
        y[column] = minuend == nullptr ? product : minuend[column] - product;
        if (squared_norms != nullptr) squared_norms[column] = norm;
      });
}

class GpuTransposeProduct final : public TransposeProduct {
 public:
  GpuTransposeProduct(Executor& executor, const CellMatrix::View& matrix,
                      std::int32_t num_columns)
      : executor_(executor),
        matrix_(matrix),
        num_columns_(num_columns),
        sum_begin_(PlanRuns(executor, matrix)),
        sums_(executor.memory(), Total(executor, sum_begin_)) {}

  void Apply(const double* values, const double* x, const double* minuend,
             double* y, double* squared_norms) override {
    SumRuns(executor_, matrix_, sum_begin_.data(), values, x, &sums_);
    AddRuns(executor_, matrix_, num_columns_, sum_begin_.data(), sums_.data(),
            minuend, y, squared_norms);
  }

 private:
  Executor& executor_;
  const CellMatrix::View matrix_;
  const std::int32_t num_columns_;
  // By column block, and one more: its first sum. They go by run, then column.
  Buffer<std::int64_t> sum_begin_;
  Buffer<double2> sums_;
};

}  // namespace

std::unique_ptr<TransposeProduct> TransposeProduct::Create(
    Executor& executor, const CellMatrix::View& matrix,
    std::int32_t num_columns) {
  return std::make_unique<GpuTransposeProduct>(executor, matrix, num_columns);
}

}  // namespace ceres_gpu::internal::cuda
