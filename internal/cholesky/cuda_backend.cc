#include "cholesky/cuda_backend.h"

#include <algorithm>

#include "cholesky/device_factorization.h"
#include "cholesky/matrix_kernels.h"
#include "cholesky/tile_kernels.h"
#include "platform/device_context.h"

namespace ceres_gpu::internal {
namespace {

// Beyond this, the tile kernel's FP64 operands no longer come from L2, and
// cuSOLVER is as fast.
constexpr std::int64_t kMaxFp64TileSize = 14000;

// Wide panels make cuBLAS's products efficient, and narrow ones leave it more
// of the work. The memory bound needs a width of at most an eighth of the size.
int PanelWidth(std::int64_t size) {
  if (size < 7500) return 0;
  return 1024;
}

class CudaBackend final : public CholeskyBackend {
 public:
  CudaBackend(DeviceContext* context, const CudaTuning& tuning)
      : context_(*context),
        panel_width_(tuning.panel_width),
        has_tile_kernels_(!tuning.only_cusolver && TileKernelsAreAvailable()) {
    Check(cudaDeviceGetAttribute(&fp32_to_fp64_ratio_,
                                 cudaDevAttrSingleToDoublePrecisionPerfRatio,
                                 context->device()),
          "cudaDeviceGetAttribute");
  }

  Memory& memory() override { return context_; }

  // Milliseconds on an H100, each a chain's latency plus a throughput term.
  // Other devices are taken to differ mainly in how slow their FP64 is.
  FactorizationCosts Costs(std::int64_t size) const override {
    const double n = static_cast<double>(size) / 1000;
    const double chain = 0.15 * n;
    const double fp64_slowdown = std::max(1.0, fp32_to_fp64_ratio_ / 4.0);
    const double fp64 = chain + 0.009 * n * n * n * fp64_slowdown;
    const double low = chain + (has_tile_kernels_ ? 0.002 : 0.009) * n * n * n;
    const double step =
        0.03 + (has_tile_kernels_ ? 0.025 : 0.12) * n + 0.0025 * n * n;
    return {fp64 / step, low / step};
  }

  std::unique_ptr<Factorization> CreateFactorization(
      Precision precision, std::int64_t size) override {
    if (!has_tile_kernels_ ||
        (precision == Precision::kFp64 && size > kMaxFp64TileSize)) {
      return CreateCusolverFactorization(&context_, precision, size);
    }
    return CreateTileFactorization(&context_, precision, size,
                                   panel_width_.value_or(PanelWidth(size)));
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
  const std::optional<int> panel_width_;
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
         std::max(
             {CusolverFactorizationBytes(Precision::kFp64, size),
              TileFactorizationBytes(Precision::kFp64, size, 0),
              TileFactorizationBytes(Precision::kLow, size, PanelWidth(size))});
}

}  // namespace ceres_gpu::internal
