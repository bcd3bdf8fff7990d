#include <cufft.h>

#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "device_bench/processor.h"
#include "platform/cuda_libraries.h"
#include "platform/device_context.h"
#include "platform/stopwatch.h"

#define CERES_GPU_CUFFT(name) CERES_GPU_CUDA_FUNCTION(kCufft, name)

namespace ceres_gpu::device_bench {
namespace {

using internal::Buffer;
using internal::Check;
using internal::DeviceContext;

void Check(cufftResult status, const char* what) {
  if (status == CUFFT_ALLOC_FAILED) throw std::bad_alloc();
  if (status != CUFFT_SUCCESS)
    throw std::runtime_error(what + (": status " + std::to_string(status)));
}

class FftPlan {
 public:
  FftPlan() { Check(CERES_GPU_CUFFT(cufftCreate)(&handle_), "cufftCreate"); }
  FftPlan(const FftPlan&) = delete;
  FftPlan& operator=(const FftPlan&) = delete;
  ~FftPlan() { destroy_(handle_); }

  cufftHandle handle() const { return handle_; }

 private:
  // Looked up early, as that can throw.
  decltype(&cufftDestroy) destroy_ = CERES_GPU_CUFFT(cufftDestroy);
  cufftHandle handle_ = 0;
};

template <class T>
class GpuRoutines final : public Routines<T> {
 public:
  using typename Routines<T>::Call;

  explicit GpuRoutines(DeviceContext* context) : context_(context) {}

  void Fill(const Input& input, std::int64_t count, T* values) override {
    FillOnDevice(input, count, values, context_->stream());
  }

  Call PlanMultiply(int n, const T* a, const T* b, T* c) override {
    const auto gemm =
        Pick(CERES_GPU_CUBLAS(cublasSgemm), CERES_GPU_CUBLAS(cublasDgemm));
    return [=, cublas = context_->cublas()] {
      const T one = 1;
      const T zero = 0;
      Check(gemm(cublas, CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, a, n, b, n,
                 &zero, c, n),
            "cublasGemm");
    };
  }

  // A singular matrix leaves a wrong x, which the task's check finds.
  Call PlanBackslash(int n, T* a, T* x) override {
    constexpr cudaDataType kType = kIsSingle ? CUDA_R_32F : CUDA_R_64F;
    cusolverDnContext* cusolver = context_->cusolver();
    std::size_t device_bytes = 0;
    std::size_t host_bytes = 0;
    Check(CERES_GPU_CUSOLVER(cusolverDnXgetrf_bufferSize)(
              cusolver, nullptr, n, n, kType, a, n, kType, &device_bytes,
              &host_bytes),
          "cusolverDnXgetrf_bufferSize");
    struct Workspace {
      Buffer<std::byte> device;
      Buffer<std::int64_t> pivots;
      Buffer<int> info;
      std::vector<std::byte> host;
    };
    const auto work = std::make_shared<Workspace>(
        Workspace{Buffer<std::byte>(*context_, device_bytes),
                  Buffer<std::int64_t>(*context_, n), Buffer<int>(*context_, 1),
                  std::vector<std::byte>(host_bytes)});
    return [=] {
      Check(CERES_GPU_CUSOLVER(cusolverDnXgetrf)(
                cusolver, nullptr, n, n, kType, a, n, work->pivots.data(),
                kType, work->device.data(), device_bytes, work->host.data(),
                host_bytes, work->info.data()),
            "cusolverDnXgetrf");
      Check(CERES_GPU_CUSOLVER(cusolverDnXgetrs)(
                cusolver, nullptr, CUBLAS_OP_N, n, 1, kType, a, n,
                work->pivots.data(), kType, x, n, work->info.data()),
            "cusolverDnXgetrs");
    };
  }

  Call PlanFft(std::int64_t n, const T* in, T* out) override {
    using Complex =
        std::conditional_t<kIsSingle, cufftComplex, cufftDoubleComplex>;
    const auto plan = std::make_shared<FftPlan>();
    // The workspace comes from the pool, which may be holding the free memory.
    Check(CERES_GPU_CUFFT(cufftSetAutoAllocation)(plan->handle(), 0),
          "cufftSetAutoAllocation");
    long long length = n;
    std::size_t bytes = 0;
    Check(CERES_GPU_CUFFT(cufftMakePlanMany64)(
              plan->handle(), 1, &length, nullptr, 1, 0, nullptr, 1, 0,
              kIsSingle ? CUFFT_C2C : CUFFT_Z2Z, 1, &bytes),
          "cufftMakePlanMany64");
    const auto work = std::make_shared<Buffer<std::byte>>(*context_, bytes + 1);
    Check(CERES_GPU_CUFFT(cufftSetWorkArea)(plan->handle(), work->data()),
          "cufftSetWorkArea");
    Check(CERES_GPU_CUFFT(cufftSetStream)(plan->handle(), context_->stream()),
          "cufftSetStream");
    const auto execute =
        Pick(CERES_GPU_CUFFT(cufftExecC2C), CERES_GPU_CUFFT(cufftExecZ2Z));
    // A complex transform out of place does not write to its input.
    return [plan, work, execute,
            in = reinterpret_cast<Complex*>(const_cast<T*>(in)),
            out = reinterpret_cast<Complex*>(out)] {
      Check(execute(plan->handle(), in, out, CUFFT_FORWARD), "cufftExec");
    };
  }

 private:
  static constexpr bool kIsSingle = std::is_same_v<T, float>;

  template <class Single, class Double>
  static auto Pick(Single for_single, Double for_double) {
    return std::get < kIsSingle ? 0 : 1 > (std::pair(for_single, for_double));
  }

  DeviceContext* context_;
};

// CUDA writes 12.4 as 12040.
std::string CudaVersion(int version) {
  return std::to_string(version / 1000) + "." +
         std::to_string(version % 1000 / 10);
}

class GpuProcessor final : public Processor {
 public:
  GpuProcessor(const DeviceInfo& info, double driver_seconds)
      : context_(DeviceContext::Acquire(info.index)) {
    // The rest is for the libraries' code and handles, and for other programs.
    constexpr double kUsableShare = 0.8;
    facts_.results.startup_seconds = driver_seconds + since_start_.Seconds();
    facts_.device = info.index;

    const internal::ScopedDevice current(info.index);
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    Check(cudaMemGetInfo(&free_bytes, &total_bytes), "cudaMemGetInfo");
    facts_.memory_bytes = kUsableShare * static_cast<double>(free_bytes);
    int timeout = 0;
    Check(cudaDeviceGetAttribute(&timeout, cudaDevAttrKernelExecTimeout,
                                 info.index),
          "cudaDeviceGetAttribute");
    facts_.has_watchdog = timeout != 0;

    int driver = 0;
    Check(cudaDriverGetVersion(&driver), "cudaDriverGetVersion");
    facts_.results.name = info.name;
    facts_.results.configuration = {
        {"Device number", std::to_string(info.index)},
        {"Compute capability",
         std::to_string(info.compute_capability / 10) + "." +
             std::to_string(info.compute_capability % 10)},
        {"Multiprocessors", std::to_string(info.num_multiprocessors)},
        {"Memory", internal::FormatBytes(static_cast<double>(total_bytes))},
        {"Kernel time-out", facts_.has_watchdog ? "yes" : "no"},
        {"CUDA", "toolkit " + CudaVersion(CUDART_VERSION) + ", driver " +
                     CudaVersion(driver)}};
  }

  void Activate() override {
    Check(cudaSetDevice(facts_.device), "cudaSetDevice");
  }
  void Synchronize() override { context_->Synchronize(); }
  cudaStream_t stream() override { return context_->stream(); }
  internal::Memory& memory() override { return *context_; }

  void Copy(void* to, const void* from, std::int64_t bytes) override {
    Check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream()),
          "cudaMemcpyAsync");
    Synchronize();
  }

  Routines<float>& in_single() override { return single_; }
  Routines<double>& in_double() override { return double_; }

 private:
  internal::Stopwatch since_start_;
  DeviceContext::Lease context_;
  GpuRoutines<float> single_{context_.get()};
  GpuRoutines<double> double_{context_.get()};
};

}  // namespace

std::unique_ptr<Processor> MakeGpuProcessor(const DeviceInfo& info,
                                            double driver_seconds) {
  return std::make_unique<GpuProcessor>(info, driver_seconds);
}

}  // namespace ceres_gpu::device_bench
