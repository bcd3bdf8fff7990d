#include "cholesky/cuda_backend.h"

#include <algorithm>
#include <cmath>

#include "cholesky/device_factorization.h"
#include "cholesky/matrix_kernels.h"
#include "cholesky/tile_kernels.h"
#include "platform/device_context.h"

namespace ceres_gpu::internal {
namespace {

// On an H100 the tile kernel holds 35 TFLOP/s in FP64, and cuSOLVER catches up
// about here.
constexpr std::int64_t kMaxFp64TileSize = 24000;

// cuBLAS takes a tenth of a second to load. Below this size, twenty
// factorisations do not win that back.
constexpr std::int64_t kMinCublasSize = 12000;

// Wider groups make cuBLAS's products more efficient, but take more memory
// (under a twelfth of the size keeps within 0.6 of the matrix) and truncate
// more.
PanelShape ChoosePanelShape(std::int64_t size) {
  if (size < kMinCublasSize) return {};
  return {512, size < 24000 ? 2 : 3};
}

class CudaBackend final : public CholeskyBackend {
 public:
  CudaBackend(DeviceContext* context, const CudaTuning& tuning)
      : context_(*context),
        panel_shape_(tuning.panel_shape),
        has_tile_kernels_(!tuning.only_cusolver && TileKernelsAreAvailable()) {
    Check(cudaDeviceGetAttribute(&fp32_to_fp64_ratio_,
                                 cudaDevAttrSingleToDoublePrecisionPerfRatio,
                                 context->device()),
          "cudaDeviceGetAttribute");
  }

  Memory& memory() override { return context_; }

  // Milliseconds, fitted on an H100 as a chain's latency and a throughput term.
  // Other devices are taken to differ mainly in how slow their FP64 is.
  FactorizationCosts Costs(std::int64_t size) const override {
    const double n = static_cast<double>(size) / 1000;
    const double cube = n * n * n;
    const double fp64_slowdown = std::max(1.0, fp32_to_fp64_ratio_ / 2.0);
    const double chain = 0.16 * n * std::max(1.0, fp64_slowdown / 3);
    const double fp64 = std::hypot(chain, 0.0092 * cube * fp64_slowdown);
    const double low = has_tile_kernels_ && size >= kMinCublasSize
                           ? chain + 0.0018 * cube
                           : std::hypot(chain, 0.0044 * cube);
    const double step =
        0.03 + (has_tile_kernels_ ? 0.017 : 0.12) * n + 0.0026 * n * n;
    return {fp64 / step, low / step};
  }

  std::unique_ptr<Factorization> CreateFactorization(
      Precision precision, std::int64_t size) override {
    if (!has_tile_kernels_ ||
        (precision == Precision::kFp64 && size > kMaxFp64TileSize)) {
      return CreateCusolverFactorization(&context_, precision, size);
    }
    return CreateTileFactorization(
        &context_, precision, size,
        panel_shape_.value_or(ChoosePanelShape(size)));
  }

  std::unique_ptr<CgBackend> CreateCgBackend() override {
    return CreateDeviceCgBackend(&context_);
  }

  void ComputeScale(const MatrixView& matrix, double* scale) override {
    LaunchComputeScale(matrix, scale, context_.stream());
  }

  void Multiply(const MatrixView& matrix, const double* x, double* y,
                const CgState* cg) override {
    const std::int64_t entries = SymmetricProductWorkspaceEntries(matrix.size);
    if (partial_products_.size() != entries)
      partial_products_ = Buffer<double>(context_, entries);
    LaunchSymmetricProduct(matrix, x, y, cg, partial_products_.data(),
                           context_.stream());
  }

  void Copy(const double* from, std::int64_t size, double* to) override {
    Check(cudaMemcpyAsync(to, from, size * sizeof(double),
                          cudaMemcpyDeviceToDevice, context_.stream()),
          "cudaMemcpyAsync");
  }

 private:
  DeviceContext& context_;
  const std::optional<PanelShape> panel_shape_;
  const bool has_tile_kernels_;
  int fp32_to_fp64_ratio_ = 2;
  Buffer<double> partial_products_;
};

}  // namespace

std::unique_ptr<CholeskyBackend> CreateCudaBackend(DeviceContext* context,
                                                   const CudaTuning& tuning) {
  return std::make_unique<CudaBackend>(context, tuning);
}

std::int64_t CudaBackendBytes(std::int64_t size) {
  if (size == 0) return 0;
  return SymmetricProductWorkspaceEntries(size) * 8 +
         std::max({CusolverFactorizationBytes(Precision::kFp64, size),
                   TileFactorizationBytes(Precision::kFp64, size, {}),
                   TileFactorizationBytes(Precision::kLow, size,
                                          ChoosePanelShape(size))});
}

}  // namespace ceres_gpu::internal
