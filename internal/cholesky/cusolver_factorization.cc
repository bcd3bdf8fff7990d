#include <cstddef>
#include <type_traits>
#include <vector>

#include "cholesky/device_factorization.h"
#include "cholesky/matrix_kernels.h"
#include "platform/cuda_libraries.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::internal {
namespace {

// Every column starts on a 128-byte line.
std::int64_t LeadingDimension(std::int64_t size) { return RoundUp(size, 32); }

template <class Real>
class CusolverFactorization final : public DeviceFactorization {
 public:
  CusolverFactorization(DeviceContext* context, std::int64_t size)
      : DeviceFactorization(context),
        values_(*context, size * LeadingDimension(size)),
        vector_(*context, size),
        info_(*context, 1),
        factor_{values_.data(), size, LeadingDimension(size), nullptr,
                failed()} {
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    Check(CERES_GPU_CUSOLVER(cusolverDnXpotrf_bufferSize)(
              context->cusolver(), nullptr, CUBLAS_FILL_MODE_LOWER, size, kType,
              factor_.values, factor_.leading_dimension, kType, &device_bytes,
              &host_bytes),
          "cusolverDnXpotrf_bufferSize");
    device_workspace_ =
        Buffer<std::byte>(*context, static_cast<std::int64_t>(device_bytes));
    host_workspace_.resize(host_bytes);
  }

  const char* precision() const override { return kIsFp64 ? "FP64" : "FP32"; }

  void Factorize(const MatrixView& matrix, const double* scale,
                 double shift) override {
    *failed() = 0;
    factor_.scale = scale;
    factor_.LaunchLoadMatrix(matrix, shift, context().stream());
    Check(CERES_GPU_CUSOLVER(cusolverDnXpotrf)(
              context().cusolver(), nullptr, CUBLAS_FILL_MODE_LOWER,
              factor_.size, kType, factor_.values, factor_.leading_dimension,
              kType, device_workspace_.data(), device_workspace_.bytes(),
              host_workspace_.data(), host_workspace_.size(), info_.data()),
          "cusolverDnXpotrf");
    factor_.LaunchCheckPivots(info_.data(), context().stream());
  }

  void Solve(const double* rhs, double* solution, const CgState* cg) override {
    factor_.LaunchLoadVector(rhs, cg, vector_.data(), context().stream());
    Check(CERES_GPU_CUSOLVER(cusolverDnXpotrs)(
              context().cusolver(), nullptr, CUBLAS_FILL_MODE_LOWER,
              factor_.size, 1, kType, factor_.values, factor_.leading_dimension,
              kType, vector_.data(), factor_.size, info_.data()),
          "cusolverDnXpotrs");
    factor_.LaunchStoreVector(vector_.data(), cg, solution, context().stream());
  }

 private:
  static constexpr bool kIsFp64 = std::is_same_v<Real, double>;
  static constexpr cudaDataType kType = kIsFp64 ? CUDA_R_64F : CUDA_R_32F;

  Buffer<Real> values_;
  Buffer<Real> vector_;
  Buffer<int> info_;
  Buffer<std::byte> device_workspace_;
  std::vector<std::byte> host_workspace_;
  LibraryFactor<Real> factor_;
};

}  // namespace

std::unique_ptr<Factorization> CreateCusolverFactorization(
    DeviceContext* context, Precision precision, std::int64_t size) {
  if (precision == Precision::kFp64)
    return std::make_unique<CusolverFactorization<double>>(context, size);
  return std::make_unique<CusolverFactorization<float>>(context, size);
}

std::int64_t CusolverFactorizationBytes(Precision precision,
                                        std::int64_t size) {
  // cuSOLVER states its workspace only once it is loaded; this allows for it.
  constexpr std::int64_t kWorkspaceColumns = 128;
  return LeadingDimension(size) * (size + 1 + kWorkspaceColumns) *
         (precision == Precision::kFp64 ? 8 : 4);
}

}  // namespace ceres_gpu::internal
