// The operations of a unified file (see executor.h), on a CUDA device. They are
// queued on the context's stream; host_executor.h says what each does.

#ifndef CERES_GPU_INTERNAL_PLATFORM_DEVICE_EXECUTOR_CUH_
#define CERES_GPU_INTERNAL_PLATFORM_DEVICE_EXECUTOR_CUH_

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "platform/device_context.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::internal::cuda {

inline constexpr int kWarpSize = 32;
inline constexpr unsigned kFullWarp = ~0u;
inline constexpr int kBlockThreads = 256;

__device__ inline std::int64_t GlobalThread() {
  return std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

inline unsigned BlocksFor(std::int64_t num_threads,
                          int block_threads = kBlockThreads) {
  return static_cast<unsigned>(CeilDiv(num_threads, block_threads));
}

template <int kLanes>
struct Team {
  static constexpr int size = kLanes;

  __device__ double Sum(double value) const {
    const unsigned mask = (kFullWarp >> (kWarpSize - kLanes))
                          << (threadIdx.x % kWarpSize - lane);
    for (int distance = kLanes / 2; distance > 0; distance /= 2)
      value += __shfl_xor_sync(mask, value, distance);
    return value;
  }

  template <class Body>
  __device__ void ForEachColumn(int count, const Body& body) const {
    for (int column = lane; column < count; column += kLanes) body(column, 0.0);
  }

  int lane;
};

// What simd.h is to the host. Here a lane holds one double.
template <class T>
__device__ double LoadLanes(const double* address) {
  return *address;
}
__device__ inline void StoreLanes(double* address, double value) {
  *address = value;
}

template <class T>
__device__ void SetFlag(T* flag, T value) {
  if (*flag != value) *flag = value;
}

__device__ inline void Prefetch(const void*) {}

template <class Kernel>
__global__ void ForEachKernel(std::int64_t size, Kernel kernel) {
  if (GlobalThread() < size) kernel(GlobalThread());
}

template <int kLanes, class Kernel>
__global__ void ForEachTeamKernel(std::int64_t size, Kernel kernel) {
  const std::int64_t i = GlobalThread() / kLanes;
  if (i < size) kernel(i, Team<kLanes>{static_cast<int>(threadIdx.x % kLanes)});
}

// The sum over the block's threads, in thread 0.
template <class T>
__device__ T BlockSum(T value) {
  __shared__ alignas(16) char storage[kBlockThreads * sizeof(T)];
  T* values = reinterpret_cast<T*>(storage);
  values[threadIdx.x] = value;
  for (unsigned distance = kBlockThreads / 2; distance > 0; distance /= 2) {
    __syncthreads();
    if (threadIdx.x < distance) {
      value += values[threadIdx.x + distance];
      values[threadIdx.x] = value;
    }
  }
  return value;
}

// Each block sums a fixed share of the terms, and the last to finish sums the
// blocks' results in order, so one launch gives the same bits every time.
template <class T, class Term>
__global__ void __launch_bounds__(kBlockThreads)
    ReduceKernel(std::int64_t size, Term term, T* partial,
                 unsigned* num_finished, T* result) {
  T sum{};
  for (std::int64_t i = GlobalThread(); i < size;
       i += std::int64_t{gridDim.x} * kBlockThreads)
    sum += term(i);
  sum = BlockSum(sum);
  bool is_last = false;
  if (threadIdx.x == 0) {
    partial[blockIdx.x] = sum;
    __threadfence();
    is_last = atomicInc(num_finished, gridDim.x - 1) == gridDim.x - 1;
    __threadfence();
  }
  if (!__syncthreads_or(is_last)) return;
  sum = T{};
  for (unsigned block = threadIdx.x; block < gridDim.x; block += kBlockThreads)
    sum += partial[block];
  sum = BlockSum(sum);
  if (threadIdx.x == 0) *result = sum;
}

// One atomic per distinct bin in a warp, since every item may share one bin.
template <class Weight>
__global__ void HistogramKernel(std::int64_t size, const std::int32_t* bin,
                                Weight weight, unsigned long long* bins) {
  const std::int64_t i = GlobalThread();
  const std::int32_t own_bin = i < size ? bin[i] : -1;
  const unsigned long long own_weight = i < size ? weight(i) : 0;
  const unsigned peers = __match_any_sync(kFullWarp, own_bin);
  unsigned long long sum = 0;
  for (int lane = 0; lane < kWarpSize; ++lane) {
    const unsigned long long other = __shfl_sync(kFullWarp, own_weight, lane);
    if (peers >> lane & 1) sum += other;
  }
  if (sum != 0 && static_cast<int>(threadIdx.x % kWarpSize) == __ffs(peers) - 1)
    atomicAdd(bins + own_bin, sum);
}

// Stays readable until Executor::kNumResults later reductions have been queued.
template <class T>
struct Pending {
  T Get() const {
    context->Synchronize();
    return *result;
  }
  DeviceContext* context;
  const T* result;
};

class Executor {
 public:
  static constexpr bool kIsDevice = true;

  Executor(int num_threads, DeviceContext* context);

  int num_threads() const { return num_threads_; }
  Memory& memory() const { return *context_; }
  DeviceContext* context() const { return context_; }
  cudaStream_t stream() const { return context_->stream(); }
  std::int64_t FreeBytes() const { return context_->FreeBytes(); }
  bool HasRoomFor(std::int64_t bytes) const {
    return context_->HasRoomFor(bytes);
  }

  void Wait() const { context_->Synchronize(); }

  void Zero(void* data, std::int64_t bytes) const;
  void Copy(void* to, const void* from, std::int64_t bytes) const;
  void Import(void* to, const void* from, std::int64_t bytes) const;
  void Export(void* to, const void* from, std::int64_t bytes) const;

  template <class Kernel>
  void ForEach(std::int64_t size, const Kernel& kernel) const {
    if (size == 0) return;
    ForEachKernel<<<BlocksFor(size), kBlockThreads, 0, stream()>>>(size,
                                                                   kernel);
    CheckLaunch("ForEach");
  }

  template <int kLanes, class Kernel>
  void ForEachTeam(std::int64_t size, const Kernel& kernel) const {
    if (size == 0) return;
    ForEachTeamKernel<kLanes><<<BlocksFor(size * kLanes, kTeamBlockThreads),
                                kTeamBlockThreads, 0, stream()>>>(size, kernel);
    CheckLaunch("ForEachTeam");
  }

  template <class T, class Term>
  Pending<T> Reduce(std::int64_t size, const Term& term) {
    static_assert(sizeof(T) <= kResultBytes);
    T* result = reinterpret_cast<T*>(results_ + next_result_++ % kNumResults *
                                                    kResultBytes);
    ReduceKernel<<<std::clamp(BlocksFor(size), 1u, kMaxReductionBlocks),
                   kBlockThreads, 0, stream()>>>(
        size, term, reinterpret_cast<T*>(partial_sums_.data()),
        num_finished_.data(), result);
    CheckLaunch("Reduce");
    return {context_, result};
  }

  template <class Weight>
  void Histogram(std::int64_t size, const std::int32_t* bin,
                 const Weight& weight, std::uint64_t* bins) const {
    if (size == 0) return;
    HistogramKernel<<<BlocksFor(size), kBlockThreads, 0, stream()>>>(
        size, bin, weight, reinterpret_cast<unsigned long long*>(bins));
    CheckLaunch("Histogram");
  }

  void ExclusiveScan(std::int32_t* values, std::int64_t size) const;
  void ExclusiveScan(std::int64_t* values, std::int64_t size) const;

  void SortByKey(Buffer<std::uint64_t>* keys, Buffer<std::int32_t>* values,
                 int key_bits) const;
  void SortByKey(Buffer<std::uint32_t>* keys, Buffer<std::uint64_t>* values,
                 int key_bits) const;

 private:
  // Items differ in length, and a small block waits for fewer long ones.
  static constexpr int kTeamBlockThreads = 128;
  // Several waves of blocks on the largest devices.
  static constexpr unsigned kMaxReductionBlocks = 4096;
  static constexpr int kResultBytes = 64;
  static constexpr int kNumResults = 64;

  struct ResultSlots {
    PinnedBytes bytes = AllocatePinned(kNumResults * kResultBytes);
  };

  int num_threads_;
  DeviceContext* context_;
  Buffer<std::byte> partial_sums_;
  Buffer<unsigned> num_finished_;
  // Kernels write results straight to the host.
  std::byte* results_;
  std::uint64_t next_result_ = 0;
};

class PhaseTimer {
 public:
  static constexpr int kMaxMarks = 4;
  explicit PhaseTimer(Executor& executor);
  void Mark(int mark);
  double SecondsUpTo(int mark) const;

 private:
  cudaStream_t stream_;
  Event events_[kMaxMarks];
};

}  // namespace ceres_gpu::internal::cuda

#endif  // CERES_GPU_INTERNAL_PLATFORM_DEVICE_EXECUTOR_CUH_
