// The host or one GPU, behind one interface, so that each task is written once.
// Pointers are to the processor's memory, work may only be queued until
// Synchronize, and errors are exceptions.

#ifndef CERES_GPU_INTERNAL_DEVICE_BENCH_PROCESSOR_H_
#define CERES_GPU_INTERNAL_DEVICE_BENCH_PROCESSOR_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <tuple>

#include "ceres_gpu/device.h"
#include "ceres_gpu/device_bench_results.h"
#include "device_bench/inputs.h"
#include "platform/memory.h"

namespace ceres_gpu::device_bench {

// The vendor's libraries in one precision. Matrices are n x n, column-major.
// A returned call owns its plan and workspace, which are made beforehand.
template <class T>
class Routines {
 public:
  using Call = std::function<void()>;

  virtual ~Routines() = default;

  virtual void Fill(const Input& input, std::int64_t count, T* values) = 0;
  // c = a b
  virtual Call PlanMultiply(int n, const T* a, const T* b, T* c) = 0;
  // x = a^-1 x, by LU with partial pivoting, which overwrites a.
  virtual Call PlanBackslash(int n, T* a, T* x) = 0;
  // The forward transform of n complex numbers; n is a power of 4.
  virtual Call PlanFft(std::int64_t n, const T* in, T* out) = 0;
};

class Processor {
 public:
  struct Facts {
    // Without series.
    DeviceResults results;
    // The CUDA device's number.
    int device = kDefaultDevice;
    // What a task may use.
    double memory_bytes = 0;
    // Whether the driver kills long kernels, as on a GPU that drives a display.
    bool has_watchdog = false;
  };

  virtual ~Processor() = default;

  const Facts& facts() const { return facts_; }
  bool is_host() const { return facts_.results.is_host; }

  // Call on the thread that will use the processor, after any use of another.
  virtual void Activate() {}
  virtual void Synchronize() {}
  // Null on the host.
  virtual CUstream_st* stream() { return nullptr; }

  virtual internal::Memory& memory() = 0;
  // To or from the host, after all queued work. Returns when it is done.
  virtual void Copy(void* to, const void* from, std::int64_t bytes) = 0;

  virtual Routines<float>& in_single() = 0;
  virtual Routines<double>& in_double() = 0;
  template <class T>
  Routines<T>& routines() {
    return std::get<Routines<T>&>(std::tie(in_single(), in_double()));
  }

 protected:
  Facts facts_;
};

// BLAS, LAPACK and KISS FFT, on all cores.
std::unique_ptr<Processor> MakeHostProcessor();

// cuBLAS, cuSOLVER and cuFFT. `driver_seconds` is what ListDevices took, which
// is part of the start-up time.
std::unique_ptr<Processor> MakeGpuProcessor(const DeviceInfo& info,
                                            double driver_seconds);

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_INTERNAL_DEVICE_BENCH_PROCESSOR_H_
