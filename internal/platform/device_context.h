// What one user of a GPU holds: a stream, library handles, staging memory and
// an account of device memory. These are slow to create, so contexts are kept
// for the life of the process and lent to one user at a time.
//
// Every function throws DeviceError, and all but Acquire need the device to be
// current (ScopedDevice).

#ifndef CERES_GPU_INTERNAL_PLATFORM_DEVICE_CONTEXT_H_
#define CERES_GPU_INTERNAL_PLATFORM_DEVICE_CONTEXT_H_

#include <cstdint>
#include <memory>
#include <typeindex>
#include <unordered_map>

#include "platform/cuda_handles.h"
#include "platform/memory.h"
#include "platform/staging_ring.h"

struct cublasContext;
struct cusolverDnContext;

namespace ceres_gpu::internal {

// As a Memory, it allocates and frees in the order of stream(), from a pool
// that the device's contexts share.
class DeviceContext final : public Memory {
 public:
  struct GiveBack {
    void operator()(DeviceContext* context) const;
  };
  using Lease = std::unique_ptr<DeviceContext, GiveBack>;

  // `device` may be kDefaultDevice. A device that has faulted is refused.
  static Lease Acquire(int device);

  // Whether this process has created a context on any device.
  static bool IsWarm();

  // Gives the pools' unused memory back to the driver.
  static void TrimPools();

  // For tests: the allocation after this many more fails, once. -1 disarms.
  // Returns how many the previous setting still had to go, or -1.
  static std::int64_t FailAllocationAfter(std::int64_t count);

  int device() const { return device_; }
  const cudaDeviceProp& properties() const;

  // The context's own stream, unless UseStream has set another for this lease.
  cudaStream_t stream() const { return stream_; }
  // Work queued so far comes before whatever is queued on `stream` from now on.
  void UseStream(cudaStream_t stream);
  void Synchronize() const;

  // Created at the first call, and set to work on stream().
  cublasContext* cublas();
  cusolverDnContext* cusolver();

  StagingRing& staging() { return staging_; }

  // An object that stays with the context between leases, for streams, events
  // and pinned memory that are slow to create. It must hold no Buffer.
  template <class T>
  T& Kept() {
    std::shared_ptr<void>& object = kept_[typeid(T)];
    if (!object) object = std::make_shared<T>();
    return *static_cast<T*>(object.get());
  }

  void* Allocate(std::int64_t bytes) override;
  void Free(void* pointer, std::int64_t bytes) noexcept override;

  // The limit, where 0 is none, and the peak hold for this lease.
  void set_memory_limit(std::int64_t bytes) { limit_bytes_ = bytes; }
  std::int64_t peak_bytes() const { return peak_bytes_; }
  std::int64_t used_bytes() const { return used_bytes_; }
  // How much more is likely to be had. HasRoomFor asks the driver only if the
  // pool is short.
  std::int64_t FreeBytes() const;
  bool HasRoomFor(std::int64_t bytes) const;

 private:
  struct Device;
  struct Registry;

  DeviceContext(int device, Device* shared);

  int device_;
  Device* shared_;
  Stream own_stream_;
  cudaStream_t stream_;
  Event handover_;
  StagingRing staging_;
  cublasContext* cublas_ = nullptr;
  cusolverDnContext* cusolver_ = nullptr;
  std::unordered_map<std::type_index, std::shared_ptr<void>> kept_;
  std::int64_t limit_bytes_ = 0;
  std::int64_t used_bytes_ = 0;
  std::int64_t peak_bytes_ = 0;
};

// The number of devices, which is at least 1. Throws if there is none.
int CountDevices();

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PLATFORM_DEVICE_CONTEXT_H_
