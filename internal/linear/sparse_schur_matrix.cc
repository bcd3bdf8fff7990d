#include "linear/sparse_schur_matrix.h"

#include <new>
#include <utility>

#include "linear/schur_eliminator.h"
#include "linear/schur_pattern.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

Buffer<std::uint64_t> FindSchurPattern(Executor& executor,
                                       const Structure& structure) {
  const CellMatrix::View& e = structure.e.view;
  const CellMatrix::View& f = structure.f.view;
  Entries couplings = SelectCouplings(executor, e, f);
  const CellMatrix z =
      BuildCellMatrix(executor, {e.num_column_blocks, e.column_begin},
                      {f.num_column_blocks, f.column_begin}, &couplings);
  Buffer<std::uint64_t> pattern = FindSchurBlocks(executor, f, z.view);
  if (pattern.size() > kMaxCount) throw std::bad_alloc();
  return pattern;
}

SparseSchurMatrix::SparseSchurMatrix(Executor& executor,
                                     const Structure& structure,
                                     Buffer<std::uint64_t> pattern) {
  const Partition partition{structure.f.view.num_column_blocks,
                            structure.f.view.column_begin};
  // The keys are in order, so the entries need no items to be sorted with them.
  Entries entries{std::move(pattern), {}, {}};
  blocks = BuildCellMatrix(executor, partition, partition, &entries);
  values =
      Allocate<double>(executor, PlaceCells(executor, &blocks) + kValuePadding);
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
