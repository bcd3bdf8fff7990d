#include "cholesky/factory.h"

#include <exception>
#include <stdexcept>
#include <string>

#include "cholesky/host_backend.h"
#include "cholesky/host_factorization.h"
#include "cholesky/refined_cholesky.h"
#include "platform/device_error.h"
#include "platform/memory.h"

#ifdef CERES_GPU_WITH_CUDA
#include "cholesky/cuda_dense_cholesky.h"
#endif

namespace ceres_gpu {
namespace internal {
namespace {

class HostDenseCholesky final : public CheckedDenseCholesky {
 public:
  explicit HostDenseCholesky(const Options& options)
      : cholesky_(options, CreateHostBackend(options)) {}

  ConjugateGradients::Preconditioner Factor() override {
    return cholesky_.Factor();
  }

 private:
  void Run(const CholeskyCall& call, std::int64_t, Result* result) override {
    if ((call.matrix && IsDevicePointer(call.matrix->values)) ||
        (call.solves &&
         (IsDevicePointer(call.rhs) || IsDevicePointer(call.solution)))) {
      throw std::invalid_argument(
          "EIGEN and LAPACK cannot reach device memory; choose CUDA.");
    }
    cholesky_.Run(call, result);
  }

  RefinedCholesky cholesky_;
};

}  // namespace

std::unique_ptr<CheckedDenseCholesky> CreateDenseCholesky(
    const DenseCholesky::Options& options,
    [[maybe_unused]] DeviceContext* shared,
    [[maybe_unused]] std::int64_t size) {
  if (options.num_threads < 1)
    throw std::invalid_argument("num_threads must be at least 1");
  if (options.max_num_refinement_iterations < 0) {
    throw std::invalid_argument(
        "max_num_refinement_iterations must not be negative");
  }
  switch (options.dense_linear_algebra_library_type) {
    case ceres::EIGEN:
    case ceres::LAPACK:
      return std::make_unique<HostDenseCholesky>(options);
    case ceres::CUDA:
#ifdef CERES_GPU_WITH_CUDA
      return CreateCudaDenseCholesky(options, shared, CudaTuning(), size);
#else
      throw DeviceError(DeviceError::Kind::kUnavailable, kBuiltWithoutCuda);
#endif
  }
  throw std::invalid_argument("unknown dense_linear_algebra_library_type");
}

std::int64_t DenseCholeskyWorkspaceBytes(const DenseCholesky::Options& options,
                                         std::int64_t size) {
  const std::int64_t vectors = RefinedCholesky::WorkspaceBytes(size);
#ifdef CERES_GPU_WITH_CUDA
  if (options.dense_linear_algebra_library_type == ceres::CUDA)
    return vectors + CudaBackendBytes(size);
#endif
  return vectors + HostFactorizationBytes(options, size);
}

}  // namespace internal

std::unique_ptr<DenseCholesky> DenseCholesky::Create(const Options& options,
                                                     std::string* error) {
  try {
    return internal::CreateDenseCholesky(options, nullptr);
  } catch (const std::exception& failure) {
    if (error != nullptr) *error = failure.what();
    return nullptr;
  }
}

std::unique_ptr<DenseCholesky> CUDADenseCholesky::Create(
    DenseCholesky::Options options, std::string* error) {
  options.dense_linear_algebra_library_type = ceres::CUDA;
  options.use_mixed_precision_solves = false;
  options.automatic_precision = false;
  return DenseCholesky::Create(options, error);
}

std::unique_ptr<DenseCholesky> CUDADenseCholeskyMixedPrecision::Create(
    DenseCholesky::Options options, std::string* error) {
  options.dense_linear_algebra_library_type = ceres::CUDA;
  options.use_mixed_precision_solves = true;
  return DenseCholesky::Create(options, error);
}

}  // namespace ceres_gpu
