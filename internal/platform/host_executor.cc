#include "platform/host_executor.h"

#include <algorithm>
#include <cstring>

namespace ceres_gpu::internal::host {
namespace {

constexpr std::int64_t kCopyGrainBytes = 1 << 20;

// A pass of the radix sort writes to 2^11 places at once, which fit the cache.
constexpr int kMaxDigitBits = 11;
constexpr std::int64_t kMinSortGrain = 16384;

}  // namespace

void Executor::Zero(void* data, std::int64_t bytes) const {
  ParallelForRanges(num_threads_, bytes, kCopyGrainBytes,
                    [&](std::int64_t begin, std::int64_t end) {
                      std::memset(static_cast<char*>(data) + begin, 0,
                                  end - begin);
                    });
}

void Executor::Copy(void* to, const void* from, std::int64_t bytes) const {
  ParallelForRanges(num_threads_, bytes, kCopyGrainBytes,
                    [&](std::int64_t begin, std::int64_t end) {
                      std::memcpy(static_cast<char*>(to) + begin,
                                  static_cast<const char*>(from) + begin,
                                  end - begin);
                    });
}

void Executor::Import(void* to, const void* from, std::int64_t bytes) const {
  IsDevicePointer(from) ? CopyAnyMemory(to, from, bytes)
                        : Copy(to, from, bytes);
}

void Executor::Export(void* to, const void* from, std::int64_t bytes) const {
  IsDevicePointer(to) || IsDevicePointer(from) ? CopyAnyMemory(to, from, bytes)
                                               : Copy(to, from, bytes);
}

// A radix sort: the keys are short, and std::stable_sort is several times
// slower.
void Executor::SortByKey(Buffer<std::uint64_t>* keys,
                         Buffer<std::int32_t>* values, int key_bits) const {
  const std::int64_t size = keys->size();
  const auto digit_bits =
      static_cast<int>(CeilDiv(key_bits, CeilDiv(key_bits, kMaxDigitBits)));
  const std::int64_t num_digits = std::int64_t{1} << digit_bits;
  const std::int64_t grain =
      std::max(kMinSortGrain, CeilDiv(size, num_threads_));
  const std::int64_t num_ranges = CeilDiv(size, grain);
  Buffer<std::uint64_t> sorted_keys(memory(), size);
  Buffer<std::int32_t> sorted_values(memory(), size);

  for (int shift = 0; shift < key_bits; shift += digit_bits) {
    const std::uint64_t* key = keys->data();
    const auto digit = [=](std::int64_t i) {
      return (key[i] >> shift) & (num_digits - 1);
    };
    std::vector<std::int64_t> cursors(num_ranges * num_digits);
    ParallelForRanges(
        num_threads_, size, grain, [&](std::int64_t begin, std::int64_t end) {
          std::int64_t* count = &cursors[begin / grain * num_digits];
          for (std::int64_t i = begin; i < end; ++i) ++count[digit(i)];
        });
    std::int64_t position = 0;
    for (std::int64_t d = 0; d < num_digits; ++d) {
      for (std::int64_t range = 0; range < num_ranges; ++range) {
        position += std::exchange(cursors[range * num_digits + d], position);
      }
    }
    ParallelForRanges(
        num_threads_, size, grain, [&](std::int64_t begin, std::int64_t end) {
          std::int64_t* cursor = &cursors[begin / grain * num_digits];
          for (std::int64_t i = begin; i < end; ++i) {
            const std::int64_t to = cursor[digit(i)]++;
            sorted_keys.data()[to] = key[i];
            sorted_values.data()[to] = values->data()[i];
          }
        });
    std::swap(*keys, sorted_keys);
    std::swap(*values, sorted_values);
  }
}

}  // namespace ceres_gpu::internal::host
