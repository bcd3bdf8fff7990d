// A warp sums the products of one 16 x 16 tile of S on the FP64 tensor cores.
// Each lane loads its share of the two cells straight from memory, with zeros
// past their edges, so one kernel serves all block sizes. Gathering the cells
// bounds it.

#include "linear/product_list.cuh"
#include "linear/schur_product.h"

namespace ceres_gpu::internal::cuda {
namespace {

// Products whose loads overlap.
constexpr int kAtOnce = 4;
constexpr int kWarpsPerBlock = 4;
// The rows of a cell that one instruction multiplies.
constexpr int kDepth = 4;
constexpr int kLanesPerSplitValue = 8;

// sums += A B, for a 16 x 4 A and a 4 x 8 B spread over the warp. With g = lane
// / 4 and q = lane % 4, a lane holds A(g, q) and A(g + 8, q), B(q, g), and the
// sums of rows g and g + 8 in columns 2q and 2q + 1.
__device__ __forceinline__ void MultiplyAdd(double a0, double a1, double b,
                                            double (&sums)[4]) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, "
      "{%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(a0), "d"(a1), "d"(b));
#elif __CUDA_ARCH__ >= 800
  for (int half = 0; half < 2; ++half) {
    asm volatile(
        "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, "
        "{%0,%1};"
        : "+d"(sums[2 * half]), "+d"(sums[2 * half + 1])
        : "d"(half == 0 ? a0 : a1), "d"(b));
  }
#else
  const int lane = threadIdx.x % kWarpSize;
  for (int k = 0; k < kDepth; ++k) {
    const double rows[2] = {__shfl_sync(kFullWarp, a0, k, kDepth),
                            __shfl_sync(kFullWarp, a1, k, kDepth)};
    for (int c = 0; c < 2; ++c) {
      const double column =
          __shfl_sync(kFullWarp, b, (lane % kDepth * 2 + c) * kDepth + k);
      sums[c] += rows[0] * column;
      sums[2 + c] += rows[1] * column;
    }
  }
#endif
}

struct Matrices {
  const Cell* f_cells;
  const Cell* z_cells;
  const double* f_values;
  const double* z_values;
};

struct Output {
  // Stores the value of row r and column c of a tile, if the block has them.
  __device__ void Store(const Tile& tile, const SchurTarget::Block& block,
                        int r, int c, double value) const {
    r += tile.first_row;
    c += tile.first_column;
    if (r >= Width(tile.row_block) || c >= Width(tile.column_block)) return;
    if (tile.row_block == tile.column_block && r == c)
      value += damping[column_begin[tile.row_block] + r];
    block.values[r * block.stride + c] = value;
  }
  __device__ SchurTarget::Block Locate(const Tile& tile) const {
    return target.Locate(column_begin, tile.row_block, tile.column_block);
  }
  __device__ int Width(std::int32_t block) const {
    return column_begin[block + 1] - column_begin[block];
  }

  const std::int32_t* column_begin;
  const double* damping;
  SchurTarget target;
  double* partial_sums;
};

// A product, ready for the inner loop. A negative height subtracts it.
struct alignas(16) Operands {
  const double* a;
  std::uint32_t b_distance;
  int signed_height;
};

__global__ void __launch_bounds__(kWarpsPerBlock* kWarpSize)
    SumTilesKernel(const TileTask* __restrict__ tasks, std::int64_t num_tasks,
                   Matrices matrices, Output output) {
  __shared__ Operands all_operands[kWarpsPerBlock][kWarpSize];
  if (GlobalThread() / kWarpSize >= num_tasks) return;
  const TileTask task = tasks[GlobalThread() / kWarpSize];
  const Tile& tile = task.tile;
  Operands* operands = all_operands[threadIdx.x / kWarpSize];
  const int lane = threadIdx.x % kWarpSize;
  const int g = lane / kDepth;
  const int q = lane % kDepth;
  const int a_width = output.Width(tile.row_block);
  const int b_width = output.Width(tile.column_block);
  const int num_rows = a_width - tile.first_row;
  const int num_columns = b_width - tile.first_column;

  const auto fetch = [&](int index) {
    if (index >= task.num_products) return Operands{matrices.f_values, 0, 0};
    const Product product{__ldg(task.products + index)};
    const Cell a = (product.is_of_z() ? matrices.z_cells
                                      : matrices.f_cells)[product.a_cell()];
    return Operands{
        (product.is_of_z() ? matrices.z_values : matrices.f_values) +
            a.offset(),
        product.b_distance(), product.is_of_z() ? -a.height() : a.height()};
  };

  double sums[2][4] = {};
  Operands next = fetch(lane);
  for (int first = 0; first < task.num_products; first += kWarpSize) {
    const int height = abs(next.signed_height);
    __syncwarp();
    operands[lane] = next;
    __syncwarp();
    next = fetch(first + kWarpSize + lane);
    const int count = min(kWarpSize, task.num_products - first);

    for (int k = q; __any_sync(kFullWarp, k - q < height); k += kDepth) {
      const std::int64_t a_offset =
          std::int64_t{k} * a_width + tile.first_row + g;
      const std::int64_t b_offset =
          std::int64_t{k} * b_width + tile.first_column + g;
      for (int t = 0; t < count; t += kAtOnce) {
        // All the loads come first, so that they are in flight together.
        double a[kAtOnce][2];
        double b[kAtOnce][2];
        bool subtracts[kAtOnce];
#pragma unroll
        for (int u = 0; u < kAtOnce; ++u) {
          const Operands product = operands[t + u];
          const bool has_row = k < abs(product.signed_height);
          subtracts[u] = product.signed_height < 0;
#pragma unroll
          for (int half = 0; half < 2; ++half) {
            a[u][half] = has_row && g + 8 * half < num_rows
                             ? __ldg(product.a + a_offset + 8 * half)
                             : 0;
            b[u][half] = has_row && g + 8 * half < num_columns
                             ? __ldg(product.a + product.b_distance + b_offset +
                                     8 * half)
                             : 0;
          }
        }
#pragma unroll
        for (int u = 0; u < kAtOnce; ++u) {
          const double a0 = subtracts[u] ? -a[u][0] : a[u][0];
          const double a1 = subtracts[u] ? -a[u][1] : a[u][1];
          MultiplyAdd(a0, a1, b[u][0], sums[0]);
          if (num_columns > 8) MultiplyAdd(a0, a1, b[u][1], sums[1]);
        }
      }
    }
  }

  const SchurTarget::Block block = output.Locate(tile);
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    const int r = g + i / 2 % 2 * 8;
    const int c = i / 4 * 8 + 2 * q + i % 2;
    if (task.partial_sum < 0) {
      output.Store(tile, block, r, c, sums[i / 4][i % 4]);
    } else if (r < num_rows && c < num_columns) {
      output.partial_sums[std::int64_t{task.partial_sum} * kTileValues +
                          r * kTileSize + c] = sums[i / 4][i % 4];
    }
  }
}

void AddPartialSums(Executor& executor, const Buffer<SplitTile>& split_tiles,
                    const Output output) {
  const SplitTile* splits = split_tiles.data();
  executor.ForEachTeam<kLanesPerSplitValue>(
      split_tiles.size() * kTileValues,
      [=] __device__(std::int64_t i, Team<kLanesPerSplitValue> team) {
        const SplitTile split = splits[i / kTileValues];
        const int value = i % kTileValues;
        const int r = value / kTileSize;
        const int c = value % kTileSize;
        if (split.tile.first_row + r >= output.Width(split.tile.row_block) ||
            split.tile.first_column + c >=
                output.Width(split.tile.column_block))
          return;
        double sum = 0;
#pragma unroll 4
        for (std::int64_t part = team.lane; part < split.num_partial_sums;
             part += team.size) {
          sum +=
              output
                  .partial_sums[(split.first_partial_sum + part) * kTileValues +
                                value];
        }
        sum = team.Sum(sum);
        if (team.lane == 0)
          output.Store(split.tile, output.Locate(split.tile), r, c, sum);
      });
}

class GpuSchurProduct final : public SchurProduct {
 public:
  GpuSchurProduct(Executor& executor, const CellMatrix::View& f,
                  const CellMatrix::View& z)
      : executor_(executor),
        f_(f),
        z_(z),
        list_(ListProducts(executor, f, z)),
        partial_sums_(executor.memory(),
                      std::int64_t{list_.num_partial_sums} * kTileValues) {}

  void Form(const double* f_values, const double* z_values,
            const double* damping, const SchurTarget& target) override {
    constexpr int kThreads = kWarpsPerBlock * kWarpSize;
    const Output output{f_.column_begin, damping, target, partial_sums_.data()};
    SumTilesKernel<<<BlocksFor(list_.tasks.size() * kWarpSize, kThreads),
                     kThreads, 0, executor_.stream()>>>(
        list_.tasks.data(), list_.tasks.size(),
        {f_.cells, z_.cells, f_values, z_values}, output);
    CheckLaunch("SumTilesKernel");
    AddPartialSums(executor_, list_.split_tiles, output);
  }

 private:
  Executor& executor_;
  const CellMatrix::View f_;
  const CellMatrix::View z_;
  const ProductList list_;
  Buffer<double> partial_sums_;
};

}  // namespace

std::unique_ptr<SchurProduct> SchurProduct::Create(
    Executor& executor, const CellMatrix::View& f, const CellMatrix::View& z,
    const std::vector<std::int32_t>&) {
  return std::make_unique<GpuSchurProduct>(executor, f, z);
}

}  // namespace ceres_gpu::internal::cuda
