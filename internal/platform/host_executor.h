// The operations of a unified file (see executor.h), on host threads. Every
// result has the same bits for any number of threads.

#ifndef CERES_GPU_INTERNAL_PLATFORM_HOST_EXECUTOR_H_
#define CERES_GPU_INTERNAL_PLATFORM_HOST_EXECUTOR_H_

#include <cstdint>
#include <vector>

#include "platform/memory.h"
#include "platform/parallel_for.h"
#include "platform/simd.h"
#include "platform/stopwatch.h"
#include "platform/vector_dispatch.h"

namespace ceres_gpu::internal {
class DeviceContext;
}  // namespace ceres_gpu::internal

namespace ceres_gpu::internal::host {

// The threads that share one item: kLanes on the device, and one here.
template <int kLanes>
struct Team {
  static constexpr int size = 1;
  static constexpr int lane = 0;
  // The sum over the lanes, in every lane.
  static double Sum(double value) { return value; }
  // Shares [0, count) among the lanes, as calls body(first, zero). Zero's type
  // holds the columns of that call: see simd.h.
  template <class Body>
  static void ForEachColumn(int count, const Body& body) {
    ForEachLaneGroup<4>(count, body);
  }
};

// For flags that several items may set to the same value in one kernel.
template <class T>
void SetFlag(T* flag, T value) {
  if (__atomic_load_n(flag, __ATOMIC_RELAXED) != value)
    __atomic_store_n(flag, value, __ATOMIC_RELAXED);
}

// Asks for memory that will be read soon. The device hides latency by itself.
inline void Prefetch(const void* address) { __builtin_prefetch(address); }

// The result of a reduction. On the device, Get waits for it.
template <class T>
struct Pending {
  T Get() const { return value; }
  T value;
};

// Times consecutive phases of the executor's work.
class PhaseTimer {
 public:
  static constexpr int kMaxMarks = 4;
  explicit PhaseTimer(class Executor&) {}
  void Mark(int mark) { seconds_[mark] = stopwatch_.Seconds(); }
  // From the mark before this one. On the device, it waits for the mark.
  double SecondsUpTo(int mark) const {
    return seconds_[mark] - seconds_[mark - 1];
  }

 private:
  Stopwatch stopwatch_;
  double seconds_[kMaxMarks] = {};
};

class Executor {
 public:
  static constexpr bool kIsDevice = false;

  Executor(int num_threads, DeviceContext*) : num_threads_(num_threads) {}

  int num_threads() const { return num_threads_; }
  Memory& memory() const { return HostMemory(); }
  DeviceContext* context() const { return nullptr; }
  // How much more memory is likely to be had. HasRoomFor can be quicker.
  std::int64_t FreeBytes() const { return FreeHostBytes(); }
  bool HasRoomFor(std::int64_t bytes) const { return HostHasRoomFor(bytes); }

  // Returns when all queued work is done.
  void Wait() const {}

  void Zero(void* data, std::int64_t bytes) const;
  void Copy(void* to, const void* from, std::int64_t bytes) const;
  // From and to any memory. Export returns when the copy is done.
  void Import(void* to, const void* from, std::int64_t bytes) const;
  void Export(void* to, const void* from, std::int64_t bytes) const;

  // Calls kernel(i) for each i below `size`. For a few operations an item.
  template <class Kernel>
  void ForEach(std::int64_t size, const Kernel& kernel) const {
    ParallelForRanges(num_threads_, size, kLightGrain,
                      [&](std::int64_t begin, std::int64_t end) {
                        const Kernel local = kernel;
                        for (std::int64_t i = begin; i < end; ++i) local(i);
                      });
  }

  // Calls kernel(i, team) for each i. For some hundreds of operations an item.
  template <int kLanes, class Kernel>
  void ForEachTeam(std::int64_t size, const Kernel& kernel) const {
    ParallelForRanges(num_threads_, size, kHeavyGrain,
                      [&](std::int64_t begin, std::int64_t end) {
                        RunVectorized<4>([&](auto) {
                          const Kernel local = kernel;
                          for (std::int64_t i = begin; i < end; ++i)
                            local(i, Team<kLanes>());
                        });
                      });
  }

  // Combines T{} and every term(i) with +=, in an order that depends on `size`
  // alone. T is plain data of at most 64 bytes.
  template <class T, class Term>
  Pending<T> Reduce(std::int64_t size, const Term& term) const {
    std::vector<T> partial(CeilDiv(size, kReductionGrain));
    ParallelForRanges(num_threads_, size, kReductionGrain,
                      [&](std::int64_t begin, std::int64_t end) {
                        RunVectorized<4>([&](auto) {
                          const Term local = term;
                          T sum{};
                          for (std::int64_t i = begin; i < end; ++i)
                            sum += local(i);
                          partial[begin / kReductionGrain] = sum;
                        });
                      });
    T total{};
    for (const T& sum : partial) total += sum;
    return {total};
  }

  // bins[bin[i]] += weight(i), for each i.
  template <class Weight>
  void Histogram(std::int64_t size, const std::int32_t* bin,
                 const Weight& weight, std::uint64_t* bins) const {
    for (std::int64_t i = 0; i < size; ++i) bins[bin[i]] += weight(i);
  }

  // values[i] <- the sum of those before it.
  template <class T>
  void ExclusiveScan(T* values, std::int64_t size) const {
    T sum = 0;
    for (std::int64_t i = 0; i < size; ++i)
      sum += std::exchange(values[i], sum);
  }

  // A stable sort by keys that are below 2^key_bits.
  void SortByKey(Buffer<std::uint64_t>* keys, Buffer<std::int32_t>* values,
                 int key_bits) const;

 private:
  // Each is about ten microseconds of work.
  static constexpr std::int64_t kLightGrain = 8192;
  static constexpr std::int64_t kReductionGrain = 2048;
  static constexpr std::int64_t kHeavyGrain = 512;

  int num_threads_;
};

}  // namespace ceres_gpu::internal::host

#endif  // CERES_GPU_INTERNAL_PLATFORM_HOST_EXECUTOR_H_
