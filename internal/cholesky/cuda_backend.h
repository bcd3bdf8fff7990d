// The CholeskyBackend of a CUDA device: which factorisation serves which size.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_CUDA_BACKEND_H_
#define CERES_GPU_INTERNAL_CHOLESKY_CUDA_BACKEND_H_

#include <cstdint>
#include <memory>
#include <optional>

#include "cholesky/backend.h"
#include "cholesky/device_factorization.h"

namespace ceres_gpu::internal {

// Overrides the back end's choices, so that tests and benchmarks can reach
// every path at any size.
struct CudaTuning {
  // What devices below compute capability 8.0 get.
  bool only_cusolver = false;
  std::optional<PanelShape> panel_shape;
};

// The context must outlive the result.
std::unique_ptr<CholeskyBackend> CreateCudaBackend(DeviceContext* context,
                                                   const CudaTuning& tuning);

// The most that the back end and a factorisation hold, on any device.
std::int64_t CudaBackendBytes(std::int64_t size);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_CUDA_BACKEND_H_
