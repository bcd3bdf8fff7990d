#include "cholesky/cuda_dense_cholesky.h"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <string>

#include "cholesky/refined_cholesky.h"
#include "platform/device_context.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::internal {
namespace {

// A matrix in host memory goes up in pieces that each fill a staging slot.
constexpr std::int64_t kEntryBytes = sizeof(double);
constexpr std::int64_t kPieceColumns = 64;
constexpr std::int64_t kPieceRows =
    StagingRing::kSlotBytes / (kPieceColumns * kEntryBytes);

class CudaDenseCholesky final : public CheckedDenseCholesky {
 public:
  CudaDenseCholesky(const Options& options, DeviceContext* shared,
                    const CudaTuning& tuning, std::int64_t size)
      : lease_(shared == nullptr ? DeviceContext::Acquire(options.device)
                                 : nullptr),
        context_(shared == nullptr ? *lease_ : *shared),
        num_threads_(std::min(options.num_threads, HardwareThreads())) {
    const ScopedDevice current(context_.device());
    if (lease_) context_.UseStream(options.stream);
    cholesky_.emplace(options, CreateCudaBackend(&context_, tuning));
    if (size > 0) cholesky_->Prepare(size);
  }

  ConjugateGradients::Preconditioner Factor() override {
    return cholesky_->Factor();
  }

 private:
  void Run(const CholeskyCall& call, std::int64_t size,
           Result* result) override {
    const ScopedDevice current(context_.device());
    CholeskyCall on_device = call;
    if (call.matrix && !IsOnDevice(call.matrix->values))
      on_device.matrix = UploadLowerTriangle(*call.matrix);
    const bool uploads = call.solves && !IsOnDevice(call.rhs);
    const bool downloads = call.solves && !IsOnDevice(call.solution);
    if (uploads || downloads) Resize(2 * size, &vectors_);
    if (uploads) {
      context_.Synchronize();  // The stream may still be writing the source.
      context_.staging().Upload(vectors_.data(), call.rhs, size * kEntryBytes,
                                context_.stream(), 1);
      on_device.rhs = vectors_.data();
    }
    if (downloads) on_device.solution = vectors_.data() + size;
    cholesky_->Run(on_device, result);
    if (downloads && result->ok()) {
      context_.staging().Download(call.solution, on_device.solution,
                                  size * kEntryBytes, context_.stream(), 1);
    }
  }

  bool IsOnDevice(const void* pointer) const {
    cudaPointerAttributes attributes;
    Check(cudaPointerGetAttributes(&attributes, pointer),
          "cudaPointerGetAttributes");
    if (attributes.type == cudaMemoryTypeDevice &&
        attributes.device != context_.device()) {
      throw std::invalid_argument("An argument is on device " +
                                  std::to_string(attributes.device) +
                                  ", and the solver on device " +
                                  std::to_string(context_.device()) + ".");
    }
    return attributes.type == cudaMemoryTypeDevice ||
           attributes.type == cudaMemoryTypeManaged;
  }

  void Resize(std::int64_t size, Buffer<double>* buffer) {
    if (buffer->size() == size) return;
    *buffer = Buffer<double>();
    *buffer = Buffer<double>(context_, size);
  }

  Matrix UploadLowerTriangle(const Matrix& matrix) {
    const std::int64_t size = matrix.size;
    const std::int64_t stride = RoundUp(size, 16);
    Resize(size * stride, &matrix_);
    context_.Synchronize();  // The stream may still be writing the source.
    const std::int64_t pieces_down = CeilDiv(size, kPieceRows);
    context_.staging().ForEachChunk(
        num_threads_, pieces_down * CeilDiv(size, kPieceColumns),
        context_.stream(), [&](std::int64_t piece, int, std::byte* slot) {
          const std::int64_t column = piece / pieces_down * kPieceColumns;
          const std::int64_t row = column + piece % pieces_down * kPieceRows;
          if (row >= size) return;
          const std::int64_t rows = std::min(kPieceRows, size - row);
          const std::int64_t columns = std::min(kPieceColumns, size - column);
          for (std::int64_t c = 0; c < columns; ++c) {
            const std::int64_t skipped = row == column ? c : 0;
            const double* source =
                matrix.values + (column + c) * matrix.leading_dimension + row;
            std::copy(source + skipped, source + rows,
                      reinterpret_cast<double*>(slot) + c * rows + skipped);
          }
          Check(
              cudaMemcpy2DAsync(matrix_.data() + column * stride + row,
                                stride * kEntryBytes, slot, rows * kEntryBytes,
                                rows * kEntryBytes, columns,
                                cudaMemcpyHostToDevice, context_.stream()),
              "cudaMemcpy2DAsync");
        });
    return {matrix_.data(), size, stride};
  }

  DeviceContext::Lease lease_;  // Null if the context is shared.
  DeviceContext& context_;
  const int num_threads_;
  // Copies of the arguments that are in host memory.
  Buffer<double> matrix_;
  Buffer<double> vectors_;
  std::optional<RefinedCholesky> cholesky_;
};

}  // namespace

std::unique_ptr<CheckedDenseCholesky> CreateCudaDenseCholesky(
    const DenseCholesky::Options& options, DeviceContext* shared,
    const CudaTuning& tuning, std::int64_t size) {
  return std::make_unique<CudaDenseCholesky>(options, shared, tuning, size);
}

}  // namespace ceres_gpu::internal
