// Lets one source file be both the CPU's and the GPU's code.
//
// A "unified" file is compiled twice: as C++ into namespace internal::host, and
// by nvcc into internal::cuda. It opens that namespace as CERES_GPU_SIDE, keeps
// its arrays in Buffers from an Executor, and touches them only in kernels:
//
//   executor.ForEach(n, [=] CERES_GPU_KERNEL(std::int64_t i) { y[i] += x[i];
//   });
//
// host_executor.h documents the operations. Write kernels in free functions, so
// that they capture pointers and views, and never `this`.

#ifndef CERES_GPU_INTERNAL_PLATFORM_EXECUTOR_H_
#define CERES_GPU_INTERNAL_PLATFORM_EXECUTOR_H_

#ifdef __CUDACC__
#include "platform/device_executor.cuh"
#define CERES_GPU_SIDE cuda
#define CERES_GPU_KERNEL __device__
#else
#include "platform/host_executor.h"
#define CERES_GPU_SIDE host
#define CERES_GPU_KERNEL
#endif

#include <cstdint>
#include <optional>
#include <vector>

namespace ceres_gpu::internal::CERES_GPU_SIDE {

template <class T>
Buffer<T> Allocate(Executor& executor, std::int64_t size) {
  return Buffer<T>(executor.memory(), size);
}

template <class T>
Buffer<T> AllocateZeros(Executor& executor, std::int64_t size) {
  Buffer<T> buffer(executor.memory(), size);
  executor.Zero(buffer.data(), buffer.bytes());
  return buffer;
}

template <class T>
Buffer<T> ToBuffer(Executor& executor, const std::vector<T>& values) {
  Buffer<T> buffer(executor.memory(), static_cast<std::int64_t>(values.size()));
  executor.Import(buffer.data(), values.data(), buffer.bytes());
  return buffer;
}

template <class T>
std::vector<T> ToVector(Executor& executor, const Buffer<T>& buffer) {
  std::vector<T> values(buffer.size());
  executor.Export(values.data(), buffer.data(), buffer.bytes());
  return values;
}

template <class T>
Buffer<T> Concatenate(Executor& executor, std::vector<Buffer<T>> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  std::int64_t size = 0;
  for (const Buffer<T>& part : parts) size += part.size();
  Buffer<T> whole(executor.memory(), size);
  T* next = whole.data();
  for (const Buffer<T>& part : parts) {
    executor.Copy(next, part.data(), part.bytes());
    next += part.size();
  }
  return whole;
}

template <class T>
T ReadValue(Executor& executor, const T* pointer) {
  T value;
  executor.Export(&value, pointer, sizeof(T));
  return value;
}

// An array that may belong to someone else: a copy is made only if the original
// is on the wrong side.
template <class T>
struct Borrowed {
  const T* data = nullptr;
  Buffer<T> copy;
};

// Makes an array in any memory readable by kernels.
template <class T>
Borrowed<T> BorrowForKernels(Executor& executor, const T* source,
                             std::int64_t size) {
  if (!Executor::kIsDevice && !IsDevicePointer(source)) return {source, {}};
  Buffer<T> copy(executor.memory(), size);
  executor.Import(copy.data(), source, copy.bytes());
  return {copy.data(), std::move(copy)};
}

// Makes an array in any memory readable by the host.
template <class T>
Borrowed<T> BorrowForHost(Executor& executor, const T* source,
                          std::int64_t size) {
  if (!IsDevicePointer(source)) return {source, {}};
  Buffer<T> copy(HostMemory(), size);
  executor.Export(copy.data(), source, copy.bytes());
  return {copy.data(), std::move(copy)};
}

// begin[i] <- the sum of count(j) over j < i, for i up to and including `size`.
template <class T, class Count>
Buffer<T> Offsets(Executor& executor, std::int64_t size, const Count& count) {
  Buffer<T> offsets(executor.memory(), size + 1);
  T* begin = offsets.data();
  executor.ForEach(size + 1, [=] CERES_GPU_KERNEL(std::int64_t i) {
    begin[i] = i < size ? static_cast<T>(count(i)) : T{0};
  });
  executor.ExclusiveScan(begin, size + 1);
  return offsets;
}

// The last of some offsets, which is the sum of all counts.
template <class T>
T Total(Executor& executor, const Buffer<T>& offsets) {
  return ReadValue(executor, offsets.data() + offsets.size() - 1);
}

// begin[b] <- the number of items whose bin is below b, for b up to and
// including num_bins. bin(i) must not decrease with i.
template <class Bin>
Buffer<std::int32_t> BinOffsets(Executor& executor, std::int64_t num_items,
                                std::int64_t num_bins, const Bin& bin) {
  Buffer<std::int32_t> offsets(executor.memory(), num_bins + 1);
  std::int32_t* begin = offsets.data();
  executor.ForEach(num_items + 1, [=] CERES_GPU_KERNEL(std::int64_t i) {
    const std::int64_t last =
        i < num_items ? static_cast<std::int64_t>(bin(i)) : num_bins;
    for (std::int64_t b = i > 0 ? static_cast<std::int64_t>(bin(i - 1)) + 1 : 0;
         b <= last; ++b) {
      begin[b] = static_cast<std::int32_t>(i);
    }
  });
  return offsets;
}

struct LeastPosition {
  static constexpr std::int64_t kNone = INT64_MAX;
  CERES_GPU_HOST_DEVICE void operator+=(const LeastPosition& other) {
    if (other.position < position) position = other.position;
  }
  std::int64_t position = kNone;
};

// The least i below `size` for which test(i) holds.
template <class Test>
std::optional<std::int64_t> FindFirst(Executor& executor, std::int64_t size,
                                      const Test& test) {
  const auto position = [=] CERES_GPU_KERNEL(std::int64_t i) {
    return test(i) ? LeastPosition{i} : LeastPosition{};
  };
  const std::int64_t first =
      executor.Reduce<LeastPosition>(size, position).Get().position;
  if (first == LeastPosition::kNone) return std::nullopt;
  return first;
}

// The bin b with begin[b] <= position < begin[b + 1].
template <class T>
CERES_GPU_INLINE std::int32_t FindBin(const T* begin, std::int32_t num_bins,
                                      std::int64_t position) {
  std::int32_t low = 0;
  for (std::int32_t high = num_bins; high - low > 1;) {
    const std::int32_t middle = low + (high - low) / 2;
    (begin[middle] <= position ? low : high) = middle;
  }
  return low;
}

// The number of bits that hold any value below `bound`.
inline int BitsFor(std::int64_t bound) {
  int bits = 1;
  while ((std::int64_t{1} << bits) < bound) ++bits;
  return bits;
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE

#endif  // CERES_GPU_INTERNAL_PLATFORM_EXECUTOR_H_
