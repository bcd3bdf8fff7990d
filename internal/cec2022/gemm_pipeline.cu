// Evaluation at large D, where the time is the matrix product's.
//
// All components share one product. With o_c the shift that is nearest to x,
//
//   z_k = A_k (x - o_c) - A_k (o_k - o_c),
//
// and the second term comes from a table. It is 0 for k = c, and otherwise at
// most twice as long as z_k, so little cancels. Centre writes x - o_c, cuBLAS
// multiplies by the stacked A_k, and Finish does the rest. In both kernels a
// team of lanes shares a point, and memory bandwidth is the bound.

#include <algorithm>
#include <mutex>
#include <type_traits>

#include "cec2022/gpu_kernels.h"
#include "cec2022/objective.h"
#include "cec2022/split_product.h"
#include "platform/cuda_libraries.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::cec2022 {
namespace {

using internal::Buffer;
using internal::Check;

constexpr int kBlockSize = 128;
// Rows begin at multiples of this many entries, one tensor-core step.
constexpr int kRowAlignment = 16;
// From here a whole warp to a point wastes few lanes.
constexpr int kMinWarpDimension = 256;
// From here the FP32 product takes longer than splitting its operands does, and
// its own rounding is as large as the split's.
constexpr int kMinSplitDimension = 256;
// Larger populations are evaluated in rounds.
constexpr std::int64_t kMaxScratchBytes = 1 << 30;

// `size` neighbouring lanes of a warp; see SingleThread.
struct LaneTeam {
  int rank;
  int size;

  template <typename T>
  CERES_GPU_INLINE T Sum(T v) const {
    for (int step = size / 2; step > 0; step /= 2) v += Exchange(v, step);
    return v;
  }
  template <typename T>
  CERES_GPU_INLINE T Product(T v) const {
    for (int step = size / 2; step > 0; step /= 2) v *= Exchange(v, step);
    return v;
  }
  template <typename T>
  CERES_GPU_INLINE static T Exchange(T v, [[maybe_unused]] int step) {
#ifdef __CUDA_ARCH__
    v = __shfl_xor_sync(~0u, v, step);
#endif
    return v;
  }
};

// What Centre tells Finish about a point.
template <typename T>
struct PointState {
  T squared_distances[kMaxComponents];
  T unscale;  // Undoes the split's scale.
  int centre;
};

template <typename T>
struct Round {
  Layout layout;
  int team_size;
  bool is_split;
  std::int64_t padded_dimension;
  std::int64_t product_stride;
  const T* shifts;
  const T* coefficients;
  const T* offsets;       // A_k (o_k - o_c): centre x matrix x D.
  const T* row_unscales;  // Undo the split's scales: matrix x D.

  const T* points;
  std::int64_t num_points;
  T* values;
  PointState<T>* states;
  void* centred;  // padded_dimension entries to a point, or their pieces.
  T* products;

  __device__ LaneTeam Team() const {
    return {static_cast<int>(threadIdx.x) & (team_size - 1), team_size};
  }
  // May be past the end: whole warps take part in shuffles.
  __device__ std::int64_t Point() const {
    return std::int64_t{blockIdx.x} * (kBlockSize / team_size) +
           threadIdx.x / team_size;
  }
  __host__ __device__ bool IsSplit() const {
    return std::is_same_v<T, float> && is_split;
  }
  __host__ __device__ bool HasStates() const {
    return layout.num_components > 1 || IsSplit();
  }
};

// Starts a row's journey from device memory, all of it at once.
template <typename T>
CERES_GPU_INLINE void Prefetch([[maybe_unused]] const T* row, int length,
                               const LaneTeam& team) {
  constexpr int kLine = 64 / sizeof(T);
  for (int i = team.rank * kLine; i < length; i += team.size * kLine) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(row + i));
#endif
  }
}

template <typename T>
__device__ PointState<T> MeasurePoint(const Round<T>& round, const T* x,
                                      const LaneTeam& team) {
  const Layout& layout = round.layout;
  PointState<T> state = {};
#pragma unroll 4
  for (int i = team.rank; i < layout.dimension; i += team.size) {
    const T coordinate = __ldg(x + i);
#pragma unroll
    for (int k = 0; k < kMaxComponents; ++k) {
      if (k >= layout.num_components) continue;
      state.squared_distances[k] += Square(Displace<ScalarLanes<T>>(
          coordinate, __ldg(round.shifts + k * layout.dimension + i),
          T(layout.step_scale)));
    }
  }
  T least = 0;
#pragma unroll
  for (int k = 0; k < kMaxComponents; ++k) {
    if (k >= layout.num_components) continue;
    const T squared = team.Sum(state.squared_distances[k]);
    state.squared_distances[k] = squared;
    if (k == 0 || squared < least) {
      least = squared;
      state.centre = k;
    }
  }
  state.unscale = round.IsSplit() ? 1 / SplitScale(least) : 1;
  return state;
}

template <typename T>
__global__ void __launch_bounds__(kBlockSize)
    Centre(const __grid_constant__ Round<T> round) {
  const LaneTeam team = round.Team();
  const int dimension = round.layout.dimension;
  const std::int64_t p = round.Point();
  const T* x = round.points + min(p, round.num_points - 1) * dimension;
  Prefetch(x, dimension, team);
  PointState<T> state = {};
  if (round.HasStates()) state = MeasurePoint(round, x, team);
  if (p >= round.num_points) return;
  if (round.HasStates() && team.rank == 0) round.states[p] = state;

  const T* shift = round.shifts + state.centre * dimension;
  const T step_scale = T(round.layout.step_scale);
  const T scale = 1 / state.unscale;
  const int padded = round.padded_dimension;
#pragma unroll 4
  for (int i = team.rank; i < padded; i += team.size) {
    const T v = i < dimension ? Displace<ScalarLanes<T>>(
                                    __ldg(x + i), __ldg(shift + i), step_scale)
                              : 0;
    if (round.IsSplit()) {
      auto* pieces = static_cast<__half*>(round.centred);
      SplitPointEntry(scale * v, pieces + p * kSplitPieces * padded + i,
                      padded);
    } else {
      static_cast<T*>(round.centred)[p * padded + i] = v;
    }
  }
}

// z_k, from the point's products or, without a matrix, from the point.
template <typename T>
struct Entries {
  const T* source;
  const T* offsets;
  T factor;
  const T* row_unscales = nullptr;
  T point_unscale = 1;

  CERES_GPU_INLINE T operator()(int i) const {
    T entry = source[i];
    if (row_unscales != nullptr) entry *= row_unscales[i] * point_unscale;
    return factor * (entry - offsets[i]);
  }
};

template <typename T>
struct ComponentsOfPoint {
  const Round<T>& round;
  std::int64_t p;
  LaneTeam team;

  CERES_GPU_INLINE Entries<T> EntriesOf(int k) const {
    const Layout& layout = round.layout;
    const Component& component = layout.components[k];
    if (component.matrix < 0) {
      return {round.points + p * layout.dimension,
              round.shifts + k * layout.dimension,
              T(layout.parts[component.first_part].scale)};
    }
    const int row = component.matrix * layout.dimension;
    const int centre = layout.num_components > 1 ? round.states[p].centre : 0;
    return {
        round.products + p * round.product_stride + row,
        round.offsets + centre * layout.num_matrices * layout.dimension + row,
        1, round.IsSplit() ? round.row_unscales + row : nullptr,
        round.IsSplit() ? round.states[p].unscale : 1};
  }

  CERES_GPU_INLINE T operator()(int k) const {
    const Entries<T> z = EntriesOf(k);
    Prefetch(z.source, round.layout.dimension, team);
    return ComponentValue<ScalarLanes<T>>(round.layout, k, round.coefficients,
                                          z, team);
  }
};

template <typename T>
__global__ void __launch_bounds__(kBlockSize)
    Finish(const __grid_constant__ Round<T> round) {
  const LaneTeam team = round.Team();
  const std::int64_t p = min(round.Point(), round.num_points - 1);
  const T* squared_distances = round.states[p].squared_distances;
  const T value = Blend<ScalarLanes<T>>(
      round.layout, [=](int k) { return squared_distances[k]; },
      ComponentsOfPoint<T>{round, p, team});
  if (p == round.Point() && team.rank == 0) round.values[p] = value;
}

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
    round_.team_size = dimension >= kMinWarpDimension ? 32 : 8;
    round_.is_split = num_rows_ > 0 && dimension >= kMinSplitDimension;
    round_.padded_dimension = internal::RoundUp(dimension, kRowAlignment);
    round_.product_stride = internal::RoundUp(num_rows_, kRowAlignment);
    round_.shifts = shifts_.data();
    round_.coefficients = coefficients_.data();
    round_.offsets = offsets_.data();
    if (num_rows_ == 0) return;
    cublas_ = context->cublas();
    Check(CERES_GPU_CUBLAS(cublasSetMathMode)(cublas_, CUBLAS_DEFAULT_MATH),
          "cublasSetMathMode");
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
    Reserve(num_points);
    Check(cudaStreamWaitEvent(stream, scratch_is_free_.get()),
          "cudaStreamWaitEvent");
    for (std::int64_t first = 0; first < num_points; first += states_.size()) {
      round_.points = points + first * round_.layout.dimension;
      round_.num_points = std::min(states_.size(), num_points - first);
      round_.values = values + first;
      const std::int64_t num_blocks =
          internal::CeilDiv(round_.num_points * round_.team_size, kBlockSize);
      if (num_rows_ > 0) {
        Centre<<<num_blocks, kBlockSize, 0, stream>>>(round_);
        internal::CheckLaunch("Centre");
        Multiply(stream);
      }
      Finish<<<num_blocks, kBlockSize, 0, stream>>>(round_);
      internal::CheckLaunch("Finish");
    }
    Check(cudaEventRecord(scratch_is_free_.get(), stream), "cudaEventRecord");
  }

 private:
  void SplitMatrix() {
    matrix_pieces_ = Buffer<__half>(*context_, kSplitPieces * matrix_.size());
    row_unscales_ = Buffer<T>(*context_, num_rows_);
    SplitRows<<<num_rows_, 32, 0, context_->stream()>>>(
        matrix_.data(), round_.padded_dimension, matrix_pieces_.data(),
        row_unscales_.data());
    internal::CheckLaunch("SplitRows");
    matrix_ = {};
    context_->Synchronize();
    round_.row_unscales = row_unscales_.data();
  }

  // Grows the scratch memory, to no more than a round needs.
  void Reserve(std::int64_t num_points) {
    const std::int64_t centred_bytes =
        num_rows_ == 0 ? 0
                       : round_.padded_dimension *
                             (round_.IsSplit() ? kSplitPieces * sizeof(__half)
                                               : sizeof(T));
    const std::int64_t point_bytes = centred_bytes + sizeof(PointState<T>) +
                                     round_.product_stride * sizeof(T);
    num_points = std::min(num_points, kMaxScratchBytes / point_bytes);
    if (num_points <= states_.size()) return;
    Check(cudaEventSynchronize(scratch_is_free_.get()), "cudaEventSynchronize");
    states_ = {};
    centred_ = {};
    products_ = {};
    centred_ = Buffer<std::byte>(*context_, num_points * centred_bytes);
    products_ = Buffer<T>(*context_, num_points * round_.product_stride);
    states_ = Buffer<PointState<T>>(*context_, num_points);
    context_->Synchronize();
    round_.states = states_.data();
    round_.centred = centred_.data();
    round_.products = products_.data();
  }

  // products = matrix centred, where cuBLAS sees our rows as columns.
  void Multiply(cudaStream_t stream) {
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
