// Evaluation at large D, where the time is the matrix product's: the tables,
// the scratch memory and the choice of product for pipeline_kernels.h.

#include <algorithm>
#include <mutex>
#include <type_traits>

#include "cec2022/gpu_kernels.h"
#include "cec2022/pipeline_kernels.h"
#include "cec2022/shifted_product.h"
#include "platform/cuda_libraries.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::cec2022 {
namespace {

using internal::Buffer;
using internal::Check;

// Rows begin at multiples of this many entries, one tensor-core step.
constexpr int kRowAlignment = 16;
// From here a whole warp to a point wastes few lanes.
constexpr int kMinWarpDimension = 256;
// From here the FP32 product takes longer than splitting its operands does, and
// its own rounding is as large as the split's.
constexpr int kMinSplitDimension = 256;
// Larger populations are evaluated in rounds.
constexpr std::int64_t kMaxScratchBytes = 1 << 30;

// Round::offsets.
template <typename T>
std::vector<T> MakeOffsets(const Plan<T>& plan) {
  const Layout& layout = plan.layout;
  const std::size_t dimension = layout.dimension;
  std::vector<T> offsets;
  for (int centre = 0; centre < layout.num_components; ++centre) {
    for (int k = 0; k < layout.num_components; ++k) {
      const int matrix = layout.components[k].matrix;
      if (matrix < 0) continue;
      const T* to = &plan.shifts[k * dimension];
      const T* from = &plan.shifts[centre * dimension];
      for (std::size_t i = 0; i < dimension; ++i) {
        const T* row = &plan.matrices[(matrix * dimension + i) * dimension];
        double sum = 0;
        for (std::size_t j = 0; k != centre && j < dimension; ++j) {
          sum += row[j] * (double{to[j]} - from[j]);
        }
        offsets.push_back(static_cast<T>(sum));
      }
    }
  }
  return offsets;
}

// Splits the padded rows of the stacked matrices, a warp to a row.
__global__ void SplitRows(const float* rows, int padded_dimension,
                          __half* pieces, float* row_unscales) {
  const LaneTeam team = {static_cast<int>(threadIdx.x),
                         static_cast<int>(blockDim.x)};
  const std::int64_t first = std::int64_t{blockIdx.x} * padded_dimension;
  float squared_length = 0;
  for (int j = team.rank; j < padded_dimension; j += team.size) {
    squared_length += Square(rows[first + j]);
  }
  // Half the points' length keeps the integer sums exact down to D = 1,000.
  const float scale = SplitScale(team.Sum(squared_length)) / 2;
  for (int j = team.rank; j < padded_dimension; j += team.size) {
    SplitMatrixEntry(scale * rows[first + j], pieces + kSplitPieces * first + j,
                     padded_dimension);
  }
  if (team.rank == 0) row_unscales[blockIdx.x] = 1 / scale;
}

template <typename T>
class GemmPipeline final : public GpuKernels<T> {
 public:
  GemmPipeline(const Plan<T>& plan, internal::DeviceContext* context)
      : context_(context),
        num_rows_(plan.layout.num_matrices * plan.layout.dimension),
        shifts_(CopyToDevice(plan.shifts, context)),
        coefficients_(CopyToDevice(plan.coefficients, context)),
        offsets_(CopyToDevice(MakeOffsets(plan), context)) {
    const int dimension = plan.layout.dimension;
    round_.layout = plan.layout;
    round_.team_size = dimension >= kMinWarpDimension ? kWarpSize : 8;
    round_.is_split = num_rows_ > 0 && dimension >= kMinSplitDimension;
    round_.padded_dimension = internal::RoundUp(dimension, kRowAlignment);
    round_.product_stride = internal::RoundUp(num_rows_, kRowAlignment);
    round_.shifts = shifts_.data();
    round_.coefficients = coefficients_.data();
    round_.offsets = offsets_.data();
    if (num_rows_ == 0) return;
    has_shifted_product_ = !round_.IsSplit() && dimension % 2 == 0 &&
                           dimension <= kMaxShiftedDimension &&
                           plan.layout.step_scale == 0 &&
                           PrepareShiftedProduct<T>(context->properties());
    matrix_ = CopyToDevice(
        PadRows(plan.matrices, dimension, round_.padded_dimension), context);
    if constexpr (std::is_same_v<T, float>) {
      if (round_.is_split) SplitMatrix();
    }
  }

  void Launch(const T* points, std::int64_t num_points, T* values,
              cudaStream_t stream) override {
    // The scratch memory serves one stream at a time.
    const std::lock_guard lock(mutex_);
    const bool centres =
        num_rows_ > 0 &&
        !(has_shifted_product_ &&
          reinterpret_cast<std::uintptr_t>(points) % (2 * sizeof(T)) == 0);
    Reserve(num_points, centres);
    Check(cudaStreamWaitEvent(stream, scratch_is_free_.get()),
          "cudaStreamWaitEvent");
    for (std::int64_t first = 0; first < num_points; first += states_.size()) {
      round_.points = points + first * round_.layout.dimension;
      round_.num_points = std::min(states_.size(), num_points - first);
      round_.values = values + first;
      round_.centred = centres ? centred_.data() : nullptr;
      LaunchRound(stream);
    }
    Check(cudaEventRecord(scratch_is_free_.get(), stream), "cudaEventRecord");
  }

 private:
  void LaunchRound(cudaStream_t stream) {
    const int num_components = round_.layout.num_components;
    const dim3 block(num_components == 1 ? 4 * kWarpSize : kWarpSize,
                     num_components);
    const std::int64_t num_blocks =
        internal::CeilDiv(round_.num_points * round_.team_size, block.x);
    if (round_.centred != nullptr || round_.HasStates()) {
      Centre<<<num_blocks, block, 0, stream>>>(round_);
      internal::CheckLaunch("Centre");
    }
    if (round_.centred != nullptr) {
      MultiplyCentred(stream);
    } else if (num_rows_ > 0) {
      MultiplyPoints(stream);
    }
    Finish<<<num_blocks, block, 0, stream>>>(round_);
    internal::CheckLaunch("Finish");
  }

  void MultiplyPoints(cudaStream_t stream) {
    const Layout& layout = round_.layout;
    ShiftedProduct<T> product = {
        layout.dimension,  layout.num_matrices,     {},
        matrix_.data(),    round_.padded_dimension, round_.points,
        round_.num_points, round_.products,         round_.product_stride};
    for (int k = 0; k < layout.num_components; ++k) {
      const int matrix = layout.components[k].matrix;
      if (matrix >= 0)
        product.shifts[matrix] = round_.shifts + k * layout.dimension;
    }
    LaunchShiftedProduct(product, stream);
  }

  void SplitMatrix() {
    matrix_pieces_ = Buffer<__half>(*context_, kSplitPieces * matrix_.size());
    row_unscales_ = Buffer<T>(*context_, num_rows_);
    SplitRows<<<num_rows_, kWarpSize, 0, context_->stream()>>>(
        matrix_.data(), round_.padded_dimension, matrix_pieces_.data(),
        row_unscales_.data());
    internal::CheckLaunch("SplitRows");
    matrix_ = {};
    context_->Synchronize();
    round_.row_unscales = row_unscales_.data();
  }

  // Grows the scratch memory, to no more than a round needs.
  void Reserve(std::int64_t num_points, bool centres) {
    const std::int64_t centred_bytes =
        !centres ? 0
                 : round_.padded_dimension *
                       (round_.IsSplit() ? kSplitPieces * sizeof(__half)
                                         : sizeof(T));
    const std::int64_t point_bytes = centred_bytes + sizeof(PointState<T>) +
                                     round_.product_stride * sizeof(T);
    num_points = std::min(num_points, kMaxScratchBytes / point_bytes);
    if (num_points <= states_.size() && !(centres && centred_.empty())) return;
    Check(cudaEventSynchronize(scratch_is_free_.get()), "cudaEventSynchronize");
    states_ = {};
    centred_ = {};
    products_ = {};
    centred_ = Buffer<std::byte>(*context_, num_points * centred_bytes);
    products_ = Buffer<T>(*context_, num_points * round_.product_stride);
    states_ = Buffer<PointState<T>>(*context_, num_points);
    context_->Synchronize();
    round_.states = states_.data();
    round_.products = products_.data();
  }

  // products = matrix centred, where cuBLAS sees our rows as columns.
  void MultiplyCentred(cudaStream_t stream) {
    using GemmEx = cublasStatus_t (*)(
        cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
        const void*, const void*, cudaDataType, int, const void*, cudaDataType,
        int, const void*, void*, cudaDataType, int, cublasComputeType_t,
        cublasGemmAlgo_t);
    constexpr bool kIsFloat = std::is_same_v<T, float>;
    constexpr cudaDataType kType = kIsFloat ? CUDA_R_32F : CUDA_R_64F;
    const bool is_split = round_.IsSplit();
    const cudaDataType operand_type = is_split ? CUDA_R_16F : kType;
    const int length = round_.padded_dimension * (is_split ? kSplitPieces : 1);
    const void* matrix = matrix_.data();
    if (is_split) matrix = matrix_pieces_.data();
    if (cublas_ == nullptr) {
      cublas_ = context_->cublas();
      Check(CERES_GPU_CUBLAS(cublasSetMathMode)(cublas_, CUBLAS_DEFAULT_MATH),
            "cublasSetMathMode");
    }
    const T one = 1;
    const T zero = 0;
    Check(CERES_GPU_CUBLAS(cublasSetStream)(cublas_, stream),
          "cublasSetStream");
    Check(CERES_GPU_CUDA_FUNCTION_AS(GemmEx, kCublas, cublasGemmEx)(
              cublas_, CUBLAS_OP_T, CUBLAS_OP_N, num_rows_, round_.num_points,
              length, &one, matrix, operand_type, length, round_.centred,
              operand_type, length, &zero, round_.products, kType,
              round_.product_stride,
              kIsFloat ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F,
              CUBLAS_GEMM_DEFAULT),
          "cublasGemmEx");
  }

  internal::DeviceContext* context_;
  cublasHandle_t cublas_ = nullptr;
  int num_rows_;
  bool has_shifted_product_ = false;
  Buffer<T> shifts_;
  Buffer<T> coefficients_;
  Buffer<T> offsets_;
  Buffer<T> matrix_;
  Buffer<__half> matrix_pieces_;
  Buffer<T> row_unscales_;

  std::mutex mutex_;
  Round<T> round_ = {};
  internal::Event scratch_is_free_ = internal::CreateEvent();
  Buffer<PointState<T>> states_;
  Buffer<std::byte> centred_;
  Buffer<T> products_;
};

}  // namespace

template <typename T>
std::unique_ptr<GpuKernels<T>> CreateGemmPipeline(
    const Plan<T>& plan, internal::DeviceContext* context) {
  return std::make_unique<GemmPipeline<T>>(plan, context);
}

template std::unique_ptr<GpuKernels<float>> CreateGemmPipeline(
    const Plan<float>&, internal::DeviceContext*);
template std::unique_ptr<GpuKernels<double>> CreateGemmPipeline(
    const Plan<double>&, internal::DeviceContext*);

}  // namespace ceres_gpu::cec2022
