// Orders the column blocks of a matrix so that those which share row blocks,
// such as cameras that see the same points, come close together.

#ifndef CERES_GPU_INTERNAL_LINEAR_NEARNESS_ORDER_CUH_
#define CERES_GPU_INTERNAL_LINEAR_NEARNESS_ORDER_CUH_

#include <cstdint>

#include "program/cell_matrix.h"

namespace ceres_gpu::internal::cuda {

// By column block, its place in an order whose runs of `group_size` share many
// row blocks. It is empty if the order that they have is as good.
Buffer<std::int32_t> RankByNearness(Executor& executor,
                                    const CellMatrix::View& matrix,
                                    int group_size);

}  // namespace ceres_gpu::internal::cuda

#endif  // CERES_GPU_INTERNAL_LINEAR_NEARNESS_ORDER_CUH_
