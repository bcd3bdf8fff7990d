// Each phase is one kernel of one thread block, so its sums need no second
// launch. It is bound by latency up to some ten thousand unknowns.

#include "krylov/conjugate_gradients.h"
#include "platform/cuda_check.h"
#include "platform/device_context.h"

namespace ceres_gpu::internal {
namespace {

constexpr int kLanes = 32;
constexpr int kThreads = kLanes * kLanes;

struct BlockTeam {
  __device__ bool is_leader() const { return threadIdx.x == 0; }

  template <class Body>
  __device__ void ForEach(std::int64_t size, const Body& body) const {
#pragma unroll 4
    for (std::int64_t i = threadIdx.x; i < size; i += kThreads) body(i);
  }

  template <class Term>
  __device__ Sums Sum(std::int64_t size, const Term& term) const {
    __shared__ Sums of_warps[kLanes];
    Sums total = {};
    ForEach(size, [&](std::int64_t i) { total = total + term(i); });
    total = SumOverWarp(total);
    __syncthreads();
    if (threadIdx.x % kLanes == 0) of_warps[threadIdx.x / kLanes] = total;
    __syncthreads();
    return SumOverWarp(of_warps[threadIdx.x % kLanes]);
  }

  // Every lane gets the same bits, as addition commutes.
  static __device__ Sums SumOverWarp(Sums sums) {
#pragma unroll
    for (int mask = 1; mask < kLanes; mask *= 2) {
      sums = sums + Sums{__shfl_xor_sync(~0U, sums.first, mask),
                         __shfl_xor_sync(~0U, sums.second, mask)};
    }
    return sums;
  }
};

__global__ void __launch_bounds__(kThreads)
    CgPhaseKernel(CgPhase phase, const CgData data) {
  RunCgPhase(BlockTeam(), phase, data);
}

struct PinnedCgState {
  PinnedBytes bytes = AllocatePinned(sizeof(CgState));
};

class DeviceCgBackend final : public CgBackend {
 public:
  explicit DeviceCgBackend(DeviceContext* context) : context_(*context) {}

  Memory& memory() override { return context_; }
  bool is_asynchronous() const override { return true; }

  void Run(CgPhase phase, const CgData& data) override {
    CgPhaseKernel<<<1, kThreads, 0, context_.stream()>>>(phase, data);
    CheckLaunch("conjugate gradients");
  }

  CgState Read(const CgState* state) override {
    void* copy = context_.Kept<PinnedCgState>().bytes.get();
    Check(cudaMemcpyAsync(copy, state, sizeof(CgState), cudaMemcpyDeviceToHost,
                          context_.stream()),
          "cudaMemcpyAsync");
    context_.Synchronize();
    return *static_cast<CgState*>(copy);
  }

 private:
  DeviceContext& context_;
};

}  // namespace

std::unique_ptr<CgBackend> CreateDeviceCgBackend(DeviceContext* context) {
  return std::make_unique<DeviceCgBackend>(context);
}

}  // namespace ceres_gpu::internal
