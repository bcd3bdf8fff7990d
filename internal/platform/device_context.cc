#include "platform/device_context.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "ceres_gpu/device.h"
#include "platform/cuda_libraries.h"

namespace ceres_gpu::internal {
namespace {

// The pool keeps this share of the device's memory between solves, since
// mapping it again takes longer than a solve does.
constexpr std::uint64_t kKeptMemoryDivisor = 8;

std::atomic<std::int64_t> allocations_until_failure = -1;
std::atomic<bool> is_warm = false;

DeviceError Unavailable(const std::string& reason) {
  return {DeviceError::Kind::kUnavailable, reason};
}

int ResolveDevice(int device) {
  const char* setting = std::getenv("CERES_GPU_DEVICE");
  if (device == kDefaultDevice) {
    const std::string_view text =
        setting != nullptr && *setting != '\0' ? setting : "0";
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), device);
    if (error != std::errc() || end != text.data() + text.size()) {
      throw Unavailable("CERES_GPU_DEVICE is \"" + std::string(text) +
                        "\", which is not a device number");
    }
  }
  const int count = CountDevices();
  if (device < 0 || device >= count) {
    throw Unavailable("there is no CUDA device " + std::to_string(device) +
                      ": they are numbered 0 to " + std::to_string(count - 1));
  }
  return device;
}

// What the pool holds, and has not lent.
std::int64_t IdleBytes(cudaMemPool_t pool) {
  const auto bytes = [pool](cudaMemPoolAttr attribute) {
    std::uint64_t value = 0;
    Check(cudaMemPoolGetAttribute(pool, attribute, &value),
          "cudaMemPoolGetAttribute");
    return static_cast<std::int64_t>(value);
  };
  return bytes(cudaMemPoolAttrReservedMemCurrent) -
         bytes(cudaMemPoolAttrUsedMemCurrent);
}

}  // namespace

struct DeviceContext::Device {
  explicit Device(int index) {
    Check(cudaGetDeviceProperties(&properties, index),
          "cudaGetDeviceProperties");
    cudaMemPoolProps pool_properties = {};
    pool_properties.allocType = cudaMemAllocationTypePinned;
    pool_properties.location.type = cudaMemLocationTypeDevice;
    pool_properties.location.id = index;
    Check(cudaMemPoolCreate(&pool, &pool_properties), "cudaMemPoolCreate");
    Keep(properties.totalGlobalMem / kKeptMemoryDivisor);
  }

  void Keep(std::uint64_t bytes) const {
    Check(
        cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes),
        "cudaMemPoolSetAttribute");
  }

  cudaDeviceProp properties = {};
  cudaMemPool_t pool = nullptr;
  std::vector<DeviceContext*> idle;
  // A kernel's fault ends the process's use of the device.
  std::string fault;
};

struct DeviceContext::Registry {
  // Never destroyed: by then the CUDA runtime may be gone.
  static Registry& Get() {
    static auto* registry = new Registry;
    return *registry;
  }

  std::mutex mutex;
  std::map<int, Device> devices;
};

int CountDevices() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return count;
  cudaGetLastError();
  int driver_version = 0;
  cudaDriverGetVersion(&driver_version);
  if (driver_version == 0) throw Unavailable("no NVIDIA driver is installed");
  throw Unavailable(std::string("no usable CUDA device: ") +
                    cudaGetErrorString(status));
}

DeviceContext::Lease DeviceContext::Acquire(int device) {
  device = ResolveDevice(device);
  Registry& registry = Registry::Get();
  const std::lock_guard lock(registry.mutex);
  const ScopedDevice current(device);
  Device& shared = registry.devices.try_emplace(device, device).first->second;
  if (!shared.fault.empty())
    throw Unavailable("the GPU faulted earlier in this process: " +
                      shared.fault);
  if (shared.idle.empty())
    shared.idle.push_back(new DeviceContext(device, &shared));
  Lease lease(shared.idle.back());
  shared.idle.pop_back();
  is_warm = true;
  return lease;
}

void DeviceContext::GiveBack::operator()(DeviceContext* context) const {
  std::string fault;
  try {
    const ScopedDevice current(context->device_);
    // The wait also lets the pool release what it holds beyond its share.
    if (cudaStreamSynchronize(context->stream_) != cudaSuccess) {
      cudaGetLastError();
      Check(cudaStreamSynchronize(context->own_stream_.get()),
            "a kernel failed");
    }
  } catch (const DeviceError& error) {
    fault = error.what();
  }
  context->stream_ = context->own_stream_.get();
  context->limit_bytes_ = 0;
  context->peak_bytes_ = context->used_bytes_;
  const std::lock_guard lock(Registry::Get().mutex);
  if (!fault.empty()) context->shared_->fault = fault;
  context->shared_->idle.push_back(context);
}

bool DeviceContext::IsWarm() { return is_warm; }

void DeviceContext::TrimPools() {
  Registry& registry = Registry::Get();
  const std::lock_guard lock(registry.mutex);
  for (const auto& [index, device] : registry.devices)
    cudaMemPoolTrimTo(device.pool, 0);
}

std::int64_t DeviceContext::FailAllocationAfter(std::int64_t count) {
  return allocations_until_failure.exchange(count);
}

DeviceContext::DeviceContext(int device, Device* shared)
    : device_(device),
      shared_(shared),
      own_stream_(CreateStream()),
      stream_(own_stream_.get()),
      handover_(CreateEvent()),
      staging_(device) {}

const cudaDeviceProp& DeviceContext::properties() const {
  return shared_->properties;
}

void DeviceContext::UseStream(cudaStream_t stream) {
  if (stream == stream_) return;
  Check(cudaEventRecord(handover_.get(), stream_), "cudaEventRecord");
  Check(cudaStreamWaitEvent(stream, handover_.get()), "cudaStreamWaitEvent");
  stream_ = stream;
}

void DeviceContext::Synchronize() const {
  Check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
}

cublasContext* DeviceContext::cublas() {
  if (cublas_ == nullptr)
    Check(CERES_GPU_CUBLAS(cublasCreate)(&cublas_), "cublasCreate");
  Check(CERES_GPU_CUBLAS(cublasSetStream)(cublas_, stream_), "cublasSetStream");
  return cublas_;
}

cusolverDnContext* DeviceContext::cusolver() {
  if (cusolver_ == nullptr)
    Check(CERES_GPU_CUSOLVER(cusolverDnCreate)(&cusolver_), "cusolverDnCreate");
  Check(CERES_GPU_CUSOLVER(cusolverDnSetStream)(cusolver_, stream_),
        "cusolverDnSetStream");
  return cusolver_;
}

void* DeviceContext::Allocate(std::int64_t bytes) {
  const auto out_of_memory = [&](const std::string& cause) {
    return DeviceError(
        DeviceError::Kind::kOutOfMemory,
        "needs at least " +
            FormatBytes(static_cast<double>(used_bytes_ + bytes)) +
            " of device memory, " + cause);
  };
  if (limit_bytes_ > 0 && used_bytes_ + bytes > limit_bytes_) {
    throw out_of_memory("and the limit is " +
                        FormatBytes(static_cast<double>(limit_bytes_)));
  }
  const bool injected =
      allocations_until_failure >= 0 && allocations_until_failure-- == 0;
  void* pointer = nullptr;
  const cudaError_t status =
      injected
          ? cudaErrorMemoryAllocation
          : cudaMallocFromPoolAsync(&pointer, bytes, shared_->pool, stream_);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    throw out_of_memory("which is more than is free");
  }
  Check(status, "cudaMallocFromPoolAsync");
  used_bytes_ += bytes;
  peak_bytes_ = std::max(peak_bytes_, used_bytes_);
  return pointer;
}

void DeviceContext::Free(void* pointer, std::int64_t bytes) noexcept {
  used_bytes_ -= bytes;
  try {
    // Destructors run with any device current.
    const ScopedDevice current(device_);
    Check(cudaFreeAsync(pointer, stream_), "cudaFreeAsync");
  } catch (const DeviceError&) {
    // Only a faulted device refuses, and GiveBack records that.
  }
}

std::int64_t DeviceContext::FreeBytes() const {
  std::size_t free = 0;
  std::size_t total = 0;
  Check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  const std::int64_t bytes =
      IdleBytes(shared_->pool) + static_cast<std::int64_t>(free);
  return limit_bytes_ > 0 ? std::min(bytes, limit_bytes_ - used_bytes_) : bytes;
}

bool DeviceContext::HasRoomFor(std::int64_t bytes) const {
  return (limit_bytes_ == 0 && bytes <= IdleBytes(shared_->pool)) ||
         bytes <= FreeBytes();
}

}  // namespace ceres_gpu::internal
