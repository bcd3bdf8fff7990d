// Arrays in host or device memory.

#ifndef CERES_GPU_INTERNAL_PLATFORM_MEMORY_H_
#define CERES_GPU_INTERNAL_PLATFORM_MEMORY_H_

#include <cstdint>
#include <new>
#include <string>
#include <utility>

namespace ceres_gpu::internal {

struct OutOfHostMemory : std::bad_alloc {
  explicit OutOfHostMemory(std::int64_t bytes) : needed_bytes(bytes) {}

  std::int64_t needed_bytes;
};

// A source of uninitialised memory, aligned to 64 bytes or more.
class Memory {
 public:
  virtual ~Memory() = default;

  // Throws OutOfHostMemory on the host, and DeviceError on a device.
  virtual void* Allocate(std::int64_t bytes) = 0;
  virtual void Free(void* pointer, std::int64_t bytes) noexcept = 0;
};

Memory& HostMemory();

// The machine's memory, or less if the process is limited to less.
std::int64_t HostMemoryBytes();
// That, less what the process holds.
std::int64_t FreeHostBytes();
// Quick for small sizes.
bool HostHasRoomFor(std::int64_t bytes);

// Whether only a device can read this address. It never starts CUDA.
bool IsDevicePointer(const void* pointer);

// Waits for the work that the caller has queued on the device that holds this
// address, if one does.
void WaitForDeviceOf(const void* pointer);

// Copies between any two kinds of memory, and returns when that is done.
void CopyAnyMemory(void* to, const void* from, std::int64_t bytes);

// Such as "1.5 GB".
std::string FormatBytes(double bytes);

// An uninitialised array that must not outlive its Memory.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Memory& memory, std::int64_t size)
      : memory_(&memory),
        size_(size),
        data_(size > 0 ? static_cast<T*>(memory.Allocate(bytes())) : nullptr) {}
  Buffer(Buffer&& other) noexcept { Swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    Swap(other);
    return *this;
  }
  ~Buffer() {
    if (data_ != nullptr) memory_->Free(data_, bytes());
  }

  T* data() { return data_; }
  const T* data() const { return data_; }
  std::int64_t size() const { return size_; }
  std::int64_t bytes() const { return size_ * kElementBytes; }
  bool empty() const { return size_ == 0; }

 private:
  static constexpr std::int64_t kElementBytes =
      sizeof(T);  // NOLINT(bugprone-sizeof-expression)

  void Swap(Buffer& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(size_, other.size_);
    std::swap(data_, other.data_);
  }

  Memory* memory_ = nullptr;
  std::int64_t size_ = 0;
  T* data_ = nullptr;
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PLATFORM_MEMORY_H_
