#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <utility>

#include "platform/device_executor.cuh"

namespace ceres_gpu::internal::cuda {
namespace {

// CUB's calls are made twice: for the size of their scratch memory, then to
// run.
template <class Call>
void RunWithScratch(Memory& memory, const char* what, const Call& call) {
  std::size_t bytes = 0;
  Check(call(nullptr, bytes), what);
  Buffer<std::byte> scratch(memory, static_cast<std::int64_t>(bytes) + 1);
  Check(call(scratch.data(), bytes), what);
}

template <class T>
void Scan(const Executor& executor, T* values, std::int64_t size) {
  RunWithScratch(executor.memory(), "cub::DeviceScan",
                 [&](void* scratch, std::size_t& bytes) {
                   return cub::DeviceScan::ExclusiveSum(
                       scratch, bytes, values, static_cast<std::uint32_t>(size),
                       executor.stream());
                 });
}

template <class Key, class Value>
void Sort(const Executor& executor, Buffer<Key>* keys, Buffer<Value>* values,
          int key_bits) {
  const std::int64_t size = keys->size();
  if (size == 0) return;
  Buffer<Key> other_keys(executor.memory(), size);
  Buffer<Value> other_values(executor.memory(), size);
  cub::DoubleBuffer<Key> key_pair(keys->data(), other_keys.data());
  cub::DoubleBuffer<Value> value_pair(values->data(), other_values.data());
  RunWithScratch(executor.memory(), "cub::DeviceRadixSort",
                 [&](void* scratch, std::size_t& bytes) {
                   return cub::DeviceRadixSort::SortPairs(
                       scratch, bytes, key_pair, value_pair,
                       static_cast<std::uint32_t>(size), 0, key_bits,
                       executor.stream());
                 });
  if (key_pair.Current() != keys->data()) std::swap(*keys, other_keys);
  if (value_pair.Current() != values->data()) std::swap(*values, other_values);
}

}  // namespace

Executor::Executor(int num_threads, DeviceContext* context)
    : num_threads_(num_threads),
      context_(context),
      partial_sums_(*context, kMaxReductionBlocks * kResultBytes),
      num_finished_(*context, 1),
      results_(context->Kept<ResultSlots>().bytes.get()) {
  Zero(num_finished_.data(), num_finished_.bytes());
}

void Executor::Zero(void* data, std::int64_t bytes) const {
  if (bytes > 0)
    Check(cudaMemsetAsync(data, 0, bytes, stream()), "cudaMemsetAsync");
}

void Executor::Copy(void* to, const void* from, std::int64_t bytes) const {
  if (bytes > 0)
    Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()),
          "cudaMemcpyAsync");
}

void Executor::Import(void* to, const void* from, std::int64_t bytes) const {
  if (bytes > 0)
    context_->staging().Upload(to, from, bytes, stream(), num_threads_);
}

void Executor::Export(void* to, const void* from, std::int64_t bytes) const {
  if (bytes > 0)
    context_->staging().Download(to, from, bytes, stream(), num_threads_);
}

void Executor::ExclusiveScan(std::int32_t* values, std::int64_t size) const {
  Scan(*this, values, size);
}
void Executor::ExclusiveScan(std::int64_t* values, std::int64_t size) const {
  Scan(*this, values, size);
}

void Executor::SortByKey(Buffer<std::uint64_t>* keys,
                         Buffer<std::int32_t>* values, int key_bits) const {
  Sort(*this, keys, values, key_bits);
}
void Executor::SortByKey(Buffer<std::uint32_t>* keys,
                         Buffer<std::uint64_t>* values, int key_bits) const {
  Sort(*this, keys, values, key_bits);
}

PhaseTimer::PhaseTimer(Executor& executor) : stream_(executor.stream()) {
  for (Event& event : events_) event = CreateEvent(cudaEventDefault);
}

void PhaseTimer::Mark(int mark) {
  Check(cudaEventRecord(events_[mark].get(), stream_), "cudaEventRecord");
}

double PhaseTimer::SecondsUpTo(int mark) const {
  float milliseconds = 0;
  Check(cudaEventSynchronize(events_[mark].get()), "cudaEventSynchronize");
  Check(cudaEventElapsedTime(&milliseconds, events_[mark - 1].get(),
                             events_[mark].get()),
        "cudaEventElapsedTime");
  return 1e-3 * milliseconds;
}

}  // namespace ceres_gpu::internal::cuda
