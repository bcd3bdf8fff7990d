// The factorisations that run on a CUDA device, and what they share.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_DEVICE_FACTORIZATION_H_
#define CERES_GPU_INTERNAL_CHOLESKY_DEVICE_FACTORIZATION_H_

#include <cstdint>
#include <memory>
#include <utility>

#include "cholesky/backend.h"
#include "platform/device_context.h"

namespace ceres_gpu::internal {

// Kernels report failure through a flag in pinned host memory, so success costs
// no copy.
class DeviceFactorization : public Factorization {
 public:
  bool Succeeded() final {
    context_.Synchronize();
    return std::exchange(*failed_, 0) == 0;
  }

 protected:
  explicit DeviceFactorization(DeviceContext* context)
      : context_(*context),
        failed_(reinterpret_cast<int*>(context->Kept<Flag>().bytes.get())) {}

  DeviceContext& context() { return context_; }
  int* failed() { return failed_; }

 private:
  struct Flag {
    PinnedBytes bytes = AllocatePinned(sizeof(int));
  };

  DeviceContext& context_;
  int* failed_;
};

// potrf and potrs, in FP64 or FP32. Runs on any device.
std::unique_ptr<Factorization> CreateCusolverFactorization(
    DeviceContext* context, Precision precision, std::int64_t size);
std::int64_t CusolverFactorizationBytes(Precision precision, std::int64_t size);

// How a split factorisation is divided (see tile_factorization.cc). A width of
// 0 makes it one panel, which needs no library.
struct PanelShape {
  int width = 0;  // A multiple of 64.
  int panels_per_group = 1;
};

// The kernels of tile_kernels.h, in split FP16, or as one panel in FP64.
std::unique_ptr<Factorization> CreateTileFactorization(DeviceContext* context,
                                                       Precision precision,
                                                       std::int64_t size,
                                                       PanelShape shape);
std::int64_t TileFactorizationBytes(Precision precision, std::int64_t size,
                                    PanelShape shape);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_DEVICE_FACTORIZATION_H_
