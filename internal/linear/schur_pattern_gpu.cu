// Each cell sets a bit for itself and the cells after it in its row block. The
// bits of as many block rows as stay in L2 are set and collected at a time.

#include <algorithm>
#include <vector>

#include "linear/schur_pattern.h"

namespace ceres_gpu::internal::cuda {
namespace {

constexpr int kWordBits = 32;
constexpr std::int64_t kMaxWords = 6 << 20;
constexpr int kLanesPerCell = 8;

// The bits of consecutive block rows.
struct Bitmap {
  unsigned* words;
  std::int64_t words_per_row;
  std::int32_t first_row;
  std::int32_t end_row;
};

void Mark(Executor& executor, const CellMatrix::View matrix,
          const Bitmap bitmap) {
  const std::int32_t begin =
      ReadValue(executor, matrix.by_column_begin + bitmap.first_row);
  const std::int32_t end =
      ReadValue(executor, matrix.by_column_begin + bitmap.end_row);
  // With all rows at once, the cells can be read in the order of memory.
  const bool is_whole = end - begin == matrix.num_cells;
  executor.ForEachTeam<kLanesPerCell>(
      end - begin, [=] __device__(std::int64_t k, Team<kLanesPerCell> team) {
        const std::int64_t first = is_whole ? k : matrix.by_column[begin + k];
        const std::int32_t last =
            matrix.cell_begin[matrix.cell_row_block[first] + 1];
        unsigned* row = bitmap.words +
                        (matrix.cells[first].column_block - bitmap.first_row) *
                            bitmap.words_per_row;
        for (std::int64_t cell = first + team.lane; cell < last;
             cell += team.size) {
          const unsigned j = matrix.cells[cell].column_block;
          const unsigned bit = 1u << j % kWordBits;
          if ((row[j / kWordBits] & bit) == 0)
            atomicOr(row + j / kWordBits, bit);
        }
      });
}

Buffer<std::uint64_t> Collect(Executor& executor, const Bitmap bitmap,
                              int column_bits) {
  const std::int64_t num_words =
      (bitmap.end_row - bitmap.first_row) * bitmap.words_per_row;
  const Buffer<std::int64_t> offsets = Offsets<std::int64_t>(
      executor, num_words,
      [=] __device__(std::int64_t w) { return __popc(bitmap.words[w]); });
  Buffer<std::uint64_t> keys =
      Allocate<std::uint64_t>(executor, Total(executor, offsets));
  const std::int64_t* begin = offsets.data();
  std::uint64_t* key = keys.data();
  executor.ForEach(num_words, [=] __device__(std::int64_t w) {
    const std::uint64_t first = (bitmap.first_row + w / bitmap.words_per_row)
                                    << column_bits |
                                w % bitmap.words_per_row * kWordBits;
    std::int64_t next = begin[w];
    for (unsigned word = bitmap.words[w]; word != 0; word &= word - 1)
      key[next++] = first + (__ffs(word) - 1);
  });
  return keys;
}

}  // namespace

Buffer<std::uint64_t> FindSchurBlocks(Executor& executor,
                                      const CellMatrix::View& f,
                                      const CellMatrix::View& z) {
  const std::int64_t num_blocks = f.num_column_blocks;
  const std::int64_t words_per_row = CeilDiv(num_blocks, kWordBits);
  const std::int64_t rows_at_once =
      std::clamp<std::int64_t>(kMaxWords / words_per_row, 1, num_blocks);
  Buffer<unsigned> words =
      Allocate<unsigned>(executor, rows_at_once * words_per_row);
  std::vector<Buffer<std::uint64_t>> parts;
  for (std::int64_t row = 0; row < num_blocks; row += rows_at_once) {
    const Bitmap bitmap{
        words.data(), words_per_row, static_cast<std::int32_t>(row),
        static_cast<std::int32_t>(std::min(row + rows_at_once, num_blocks))};
    executor.Zero(words.data(), words.bytes());
    Mark(executor, f, bitmap);
    Mark(executor, z, bitmap);
    parts.push_back(Collect(executor, bitmap, BitsFor(num_blocks)));
  }
  return Concatenate(executor, std::move(parts));
}

}  // namespace ceres_gpu::internal::cuda
