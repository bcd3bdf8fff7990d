// Compiles a functor's kernels, and makes them known to Solve. Write, at
// namespace scope in one .cu file of the program,
//
//   CERES_GPU_REGISTER_FUNCTOR(Reprojection, 2, 9, 3);
//
// with the template arguments of its AutoDiffCostFunction. Registering a
// functor promises that it holds no pointer to host memory.

#ifndef CERES_GPU_REGISTER_FUNCTOR_CUH_
#define CERES_GPU_REGISTER_FUNCTOR_CUH_

// nvcc turns a call to a host function into nothing, with only these warnings.
#pragma nv_diag_error 20011, 20014

#include <cuda_runtime_api.h>

#include <cstdint>

#include "ceres_gpu/autodiff.h"
#include "ceres_gpu/detail/device_registry.h"

namespace ceres_gpu::detail {

// A thread evaluates a residual block. The threads of a block own consecutive
// Jacobian values, so they collect them in shared memory and write them
// together; that write bounds the Jacobian pass.
template <class Evaluator, bool kJacobian>
__global__ void __launch_bounds__(kResidualBlocksPerPartialCost)
    EvaluateFunctorsKernel(const __grid_constant__ FunctorBatch batch,
                           double* partial_costs) {
  using Block = FunctorBlock<Evaluator>;
  constexpr int kThreads = kResidualBlocksPerPartialCost;
  constexpr int kWarps = kThreads / 32;
  constexpr int kMaxStaged = 46 * 1024 / sizeof(double);
  constexpr int kWanted = kThreads * Block::kNumJacobianValues;
  constexpr int kStaged = kJacobian && kWanted <= kMaxStaged ? kWanted : 1;
  __shared__ double staged[kStaged];
  __shared__ double warp_costs[kWarps];

  const std::int64_t first = std::int64_t{blockIdx.x} * kThreads;
  const std::int64_t i = first + threadIdx.x;
  BatchOutput output = batch.output;
  std::int64_t num_staged = 0;
  if constexpr (kStaged > 1) {
    const std::int64_t begin = output.jacobian_begin[first];
    const std::int64_t count =
        output.jacobian_begin[min(first + kThreads, batch.size)] - begin;
    if (count <= kStaged) {
      num_staged = count;
      output.jacobian = staged;
      output.first_jacobian_value = begin;
      for (int k = threadIdx.x; k < num_staged; k += kThreads) staged[k] = 0;
      __syncthreads();
    }
  }

  double cost = 0;
  if (i < batch.size && output.Includes(i)) {
    cost = Block::template Evaluate<kJacobian>(
        batch, output, i, batch.builtin_losses[i * batch.loss_stride]);
  }
  for (int distance = 16; distance > 0; distance /= 2)
    cost += __shfl_xor_sync(~0u, cost, distance);
  if (threadIdx.x % 32 == 0) warp_costs[threadIdx.x / 32] = cost;
  __syncthreads();

  double* destination =
      batch.output.jacobian +
      (output.first_jacobian_value - batch.output.first_jacobian_value);
  for (int k = threadIdx.x; k < num_staged; k += kThreads)
    destination[k] = staged[k];
  if (threadIdx.x == 0) {
    for (int warp = 1; warp < kWarps; ++warp) cost += warp_costs[warp];
    partial_costs[blockIdx.x] = cost;
  }
}

template <class Evaluator>
int LaunchFunctorKernel(const FunctorBatch& batch, double* partial_costs,
                        CUstream_st* stream) {
  constexpr int kThreads = kResidualBlocksPerPartialCost;
  const auto blocks =
      static_cast<unsigned>((batch.size + kThreads - 1) / kThreads);
  const auto kernel = batch.output.pass == Pass::kJacobian
                          ? EvaluateFunctorsKernel<Evaluator, true>
                          : EvaluateFunctorsKernel<Evaluator, false>;
  void* arguments[] = {const_cast<FunctorBatch*>(&batch), &partial_costs};
  return cudaLaunchKernel(reinterpret_cast<const void*>(kernel), blocks,
                          kThreads, arguments, 0, stream);
}

template <class Evaluator>
bool Register() {
  return RegisterEvaluator(typeid(Evaluator), &LaunchFunctorKernel<Evaluator>);
}

}  // namespace ceres_gpu::detail

#define CERES_GPU_DETAIL_JOIN(a, b) a##b
#define CERES_GPU_DETAIL_NAME(number) \
  CERES_GPU_DETAIL_JOIN(ceres_gpu_registered_, number)

// For an evaluator of any kind; see functor.h.
#define CERES_GPU_REGISTER_EVALUATOR(...)                                 \
  [[maybe_unused]] static const bool CERES_GPU_DETAIL_NAME(__COUNTER__) = \
      ::ceres_gpu::detail::Register<__VA_ARGS__>()

#define CERES_GPU_REGISTER_FUNCTOR(...) \
  CERES_GPU_REGISTER_EVALUATOR(::ceres_gpu::AutoDiff<__VA_ARGS__>)

#define CERES_GPU_REGISTER_ANALYTIC_FUNCTOR(...) \
  CERES_GPU_REGISTER_EVALUATOR(::ceres_gpu::Analytic<__VA_ARGS__>)

#endif  // CERES_GPU_REGISTER_FUNCTOR_CUH_
