#include <algorithm>

#include "linear/nearness_order.cuh"
#include "linear/product_list.cuh"
#include "program/program.h"

namespace ceres_gpu::internal::cuda {
namespace {

// Sorting takes 24 bytes a product.
constexpr std::int64_t kProductsPerPart = 24 << 20;

// Blocks are formed in bands of this many block rows, column by column. Then
// the band's own cells stay in L2, and each other cell is read for all its rows
// at once.
constexpr int kBandRows = 16;
// With fewer cells than these, L2 holds enough of Z without bands, and without
// a search for rows that go well together.
constexpr std::int32_t kMinCellsForBands = 100'000;
constexpr std::int32_t kMinCellsForNearness = 400'000;

// Long sums are cut so that there are tasks enough to fill a large device.
constexpr std::int64_t kWantedTasks = 16384;
constexpr std::int64_t kMinTaskProducts = 32;
constexpr std::int64_t kMaxTaskProducts = 512;
constexpr int kLanesPerCell = 8;

// A product's key. Products are made in order of block row, so a stable sort on
// the column alone puts each block's together.
struct KeyFormat {
  __device__ std::uint32_t Key(std::int32_t i, std::int32_t j) const {
    return static_cast<std::uint32_t>(i - first_row_block) << column_bits | j;
  }
  __device__ std::int32_t RowBlock(std::uint32_t key) const {
    return first_row_block + (key >> column_bits);
  }
  __device__ std::int32_t ColumnBlock(std::uint32_t key) const {
    return key & ((1u << column_bits) - 1);
  }

  std::int32_t first_row_block;
  int column_bits;
};

// A matrix, and for its cells in column order the number of products before
// each. A cell multiplies itself and the cells after it in its row block.
struct Factor {
  __device__ std::int64_t Before(std::int64_t column_block) const {
    return products_before[matrix.by_column_begin[column_block]];
  }

  CellMatrix::View matrix;
  const std::int64_t* products_before;
};

Buffer<std::int64_t> CountProducts(Executor& executor,
                                   const CellMatrix::View matrix) {
  return Offsets<std::int64_t>(
      executor, matrix.num_cells, [=] __device__(std::int64_t position) {
        const std::int32_t cell = matrix.by_column[position];
        return matrix.cell_begin[matrix.cell_row_block[cell] + 1] - cell;
      });
}

// Where a block row of S starts among all products and among each matrix's
// cells.
struct RowStart {
  std::int64_t product;
  std::int32_t f_cell;
  std::int32_t z_cell;
};

std::vector<RowStart> FindRowStarts(Executor& executor, const Factor f,
                                    const Factor z) {
  Buffer<RowStart> starts =
      Allocate<RowStart>(executor, f.matrix.num_column_blocks + 1);
  RowStart* start = starts.data();
  executor.ForEach(starts.size(), [=] __device__(std::int64_t i) {
    start[i] = {f.Before(i) + z.Before(i), f.matrix.by_column_begin[i],
                z.matrix.by_column_begin[i]};
  });
  return ToVector(executor, starts);
}

// Writes the products of cells `begin` to `end` of `own`, in column order. In
// each block row, F's come before Z's.
void MakeProducts(Executor& executor, const Factor own, const Factor other,
                  bool is_of_z, std::int32_t begin, std::int32_t end,
                  std::int64_t first_product, const KeyFormat format,
                  std::uint32_t* keys, std::uint64_t* products) {
  executor.ForEachTeam<kLanesPerCell>(
      end - begin, [=] __device__(std::int64_t i, Team<kLanesPerCell> team) {
        const std::int64_t position = begin + i;
        const std::int32_t index = own.matrix.by_column[position];
        const Cell a = own.matrix.cells[index];
        const std::int64_t count =
            own.products_before[position + 1] - own.products_before[position];
        const std::int64_t first = own.products_before[position] +
                                   other.Before(a.column_block + is_of_z) -
                                   first_product;
        for (int k = team.lane; k < count; k += team.size) {
          const Cell b = own.matrix.cells[index + k];
          keys[first + k] = format.Key(a.column_block, b.column_block);
          products[first + k] =
              Product::Pack(is_of_z, index, b.offset() - a.offset());
        }
      });
}

// The sorted products, as one sum for each block of S.
struct Sums {
  struct Work {
    std::int32_t row_block;
    std::int32_t column_block;
    int tile_columns;
    int num_tiles;
    int num_parts;
    __device__ int num_split_tiles() const {
      return num_parts > 1 ? num_tiles : 0;
    }
  };

  __device__ Work operator[](std::int64_t sum) const {
    const std::uint32_t key = keys[begin[sum]];
    Work work{format.RowBlock(key), format.ColumnBlock(key), 0, 0, 0};
    work.tile_columns = CeilDiv(matrix.width(work.column_block), kTileSize);
    work.num_tiles =
        CeilDiv(matrix.width(work.row_block), kTileSize) * work.tile_columns;
    // Many tiles are tasks enough, and each partial sum takes memory.
    work.num_parts =
        CeilDiv(begin[sum + 1] - begin[sum], task_products * work.num_tiles);
    return work;
  }

  const std::uint32_t* keys;
  const std::int32_t* begin;
  KeyFormat format;
  CellMatrix::View matrix;
  std::int64_t task_products;
};

Buffer<std::int32_t> FindSums(Executor& executor,
                              const Buffer<std::uint32_t>& keys) {
  const std::uint32_t* key = keys.data();
  const Buffer<std::int32_t> ranks = Offsets<std::int32_t>(
      executor, keys.size(), [=] __device__(std::int64_t i) {
        return i == 0 || key[i] != key[i - 1];
      });
  const std::int32_t* rank = ranks.data();
  return BinOffsets(executor, keys.size(), Total(executor, ranks),
                    [=] __device__(std::int64_t i) { return rank[i + 1] - 1; });
}

// The work for one part of the products.
struct Tasks {
  Buffer<TileTask> tasks;
  Buffer<SplitTile> split_tiles;
};

// Takes its partial sums from `*num_partial_sums` on.
Tasks MakeTasks(Executor& executor, const Sums sums, std::int64_t num_sums,
                const std::uint64_t* products, std::int32_t* num_partial_sums) {
  const Buffer<std::int32_t> task_offsets = Offsets<std::int32_t>(
      executor, num_sums, [=] __device__(std::int64_t sum) {
        return sums[sum].num_tiles * sums[sum].num_parts;
      });
  // Split tiles in the high half, and their partial sums in the low.
  const Buffer<std::int64_t> split_offsets = Offsets<std::int64_t>(
      executor, num_sums, [=] __device__(std::int64_t sum) {
        const std::int64_t num_tiles = sums[sum].num_split_tiles();
        return num_tiles << 32 | num_tiles * sums[sum].num_parts;
      });
  const std::int64_t split_totals = Total(executor, split_offsets);
  Tasks result{Allocate<TileTask>(executor, Total(executor, task_offsets)),
               Allocate<SplitTile>(executor, split_totals >> 32)};
  const std::int32_t first_partial_sum = *num_partial_sums;
  *num_partial_sums += static_cast<std::int32_t>(split_totals & INT32_MAX);

  const std::int32_t* task_begin = task_offsets.data();
  const std::int64_t* split_begin = split_offsets.data();
  TileTask* tasks = result.tasks.data();
  SplitTile* split_tiles = result.split_tiles.data();
  executor.ForEach(result.tasks.size(), [=] __device__(std::int64_t task) {
    const std::int32_t sum = FindBin(task_begin, num_sums, task);
    const Sums::Work work = sums[sum];
    const int position = task - task_begin[sum];
    const int tile_index = position / work.num_parts;
    const std::int64_t part = position % work.num_parts;
    const Tile tile{work.row_block, work.column_block,
                    tile_index / work.tile_columns * kTileSize,
                    tile_index % work.tile_columns * kTileSize};
    const std::int64_t count = sums.begin[sum + 1] - sums.begin[sum];
    const auto first = static_cast<std::int32_t>(part * count / work.num_parts);
    const auto last =
        static_cast<std::int32_t>((part + 1) * count / work.num_parts);
    const auto partial_sum =
        work.num_parts > 1
            ? first_partial_sum +
                  static_cast<std::int32_t>(split_begin[sum] & INT32_MAX) +
                  position
            : -1;
    tasks[task] = {tile, products + sums.begin[sum] + first, last - first,
                   partial_sum};
    if (work.num_parts > 1 && part == 0)
      split_tiles[(split_begin[sum] >> 32) + tile_index] = {tile, partial_sum,
                                                            work.num_parts};
  });
  return result;
}

// A block of S reads the same cells as its transpose would, so the bands may
// follow any order of the rows.
Buffer<TileTask> SortIntoBands(Executor& executor,
                               const Buffer<TileTask>& tasks,
                               const CellMatrix::View& z) {
  const Buffer<std::int32_t> ranks =
      z.num_cells >= kMinCellsForNearness
          ? RankByNearness(executor, z, kBandRows)
          : Buffer<std::int32_t>();
  Buffer<std::uint64_t> keys = Allocate<std::uint64_t>(executor, tasks.size());
  Buffer<std::int32_t> order = Allocate<std::int32_t>(executor, tasks.size());
  const std::int32_t* rank = ranks.empty() ? nullptr : ranks.data();
  const TileTask* task = tasks.data();
  std::uint64_t* key = keys.data();
  std::int32_t* index = order.data();
  const std::uint64_t num_blocks = z.num_column_blocks;
  const int band_rows = kBandRows;
  executor.ForEach(tasks.size(), [=] __device__(std::int64_t k) {
    const Tile tile = task[k].tile;
    const std::int32_t i = rank ? rank[tile.row_block] : tile.row_block;
    const std::int32_t j = rank ? rank[tile.column_block] : tile.column_block;
    key[k] = min(i, j) / band_rows * num_blocks + max(i, j);
    index[k] = static_cast<std::int32_t>(k);
  });
  executor.SortByKey(&keys, &order,
                     BitsFor(CeilDiv(num_blocks, kBandRows) * num_blocks));
  Buffer<TileTask> sorted = Allocate<TileTask>(executor, tasks.size());
  TileTask* result = sorted.data();
  const std::int32_t* source = order.data();
  executor.ForEach(tasks.size(), [=] __device__(std::int64_t k) {
    result[k] = task[source[k]];
  });
  return sorted;
}

}  // namespace

ProductList ListProducts(Executor& executor, const CellMatrix::View& f,
                         const CellMatrix::View& z) {
  const Buffer<std::int64_t> f_counts = CountProducts(executor, f);
  const Buffer<std::int64_t> z_counts = CountProducts(executor, z);
  const Factor f_factor{f, f_counts.data()};
  const Factor z_factor{z, z_counts.data()};
  const std::vector<RowStart> starts =
      FindRowStarts(executor, f_factor, z_factor);
  const std::int64_t num_products = starts.back().product;
  const std::int64_t part_products =
      CeilDiv(num_products, CeilDiv(num_products, kProductsPerPart));
  const std::int64_t task_products = std::clamp(
      num_products / kWantedTasks, kMinTaskProducts, kMaxTaskProducts);
  const int column_bits = BitsFor(f.num_column_blocks);
  const std::int64_t max_rows = std::int64_t{1} << (31 - column_bits);

  ProductList list;
  std::vector<Buffer<TileTask>> tasks;
  std::vector<Buffer<SplitTile>> split_tiles;
  for (std::int32_t begin = 0, end = 0; begin < f.num_column_blocks;
       begin = end) {
    while (end < f.num_column_blocks && end - begin < max_rows &&
           starts[end].product - starts[begin].product < part_products)
      ++end;
    const std::int64_t first = starts[begin].product;
    const std::int64_t count = starts[end].product - first;
    if (count > kMaxCount)
      throw DeviceError(
          DeviceError::Kind::kOutOfMemory,
          "one block row of the reduced system has over 2^31 block products");
    const KeyFormat format{begin, column_bits};
    Buffer<std::uint64_t>& products =
        list.products.emplace_back(executor.memory(), count);
    Buffer<std::uint32_t> keys = Allocate<std::uint32_t>(executor, count);
    MakeProducts(executor, f_factor, z_factor, false, starts[begin].f_cell,
                 starts[end].f_cell, first, format, keys.data(),
                 products.data());
    MakeProducts(executor, z_factor, f_factor, true, starts[begin].z_cell,
                 starts[end].z_cell, first, format, keys.data(),
                 products.data());
    executor.SortByKey(&keys, &products, column_bits);
    const Buffer<std::int32_t> sum_begin = FindSums(executor, keys);
    Tasks part = MakeTasks(
        executor, {keys.data(), sum_begin.data(), format, f, task_products},
        sum_begin.size() - 1, products.data(), &list.num_partial_sums);
    tasks.push_back(std::move(part.tasks));
    split_tiles.push_back(std::move(part.split_tiles));
  }
  list.tasks = Concatenate(executor, std::move(tasks));
  list.split_tiles = Concatenate(executor, std::move(split_tiles));
  if (z.num_cells >= kMinCellsForBands && list.tasks.size() <= kMaxCount)
    list.tasks = SortIntoBands(executor, list.tasks, z);
  return list;
}

}  // namespace ceres_gpu::internal::cuda
