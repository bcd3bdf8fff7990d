// A call that the device cannot make must not compile: nvcc would drop it.
#pragma nv_diag_error 20011, 20014

#include <vector>

#include "autodiff/evaluation.h"
#include "autodiff/functors.h"
#include "platform/cuda_check.h"

namespace ceres_gpu::test {
namespace {

// A block of one thread per evaluation.
template <class Functor>
__global__ void EvaluateKernel(Functor functor, Evaluation* evaluations) {
  Evaluation& e = evaluations[blockIdx.x];
  const double* parameters[Evaluation::kMaxBlocks];
  double* jacobians[Evaluation::kMaxBlocks];
  for (int k = 0; k < Evaluation::kMaxBlocks; ++k) {
    parameters[k] = e.parameters[k];
    jacobians[k] = e.jacobians[k];
  }
  using Evaluator = typename Functor::Evaluator;
  e.succeeded =
      Evaluator::Jacobians(functor, parameters, e.residuals, jacobians);
  e.succeeded_alone =
      Evaluator::Residuals(functor, parameters, e.residuals_alone);
}

}  // namespace

template <class Functor>
int EvaluateOnDevice(std::vector<Evaluation>* evaluations) {
  const size_t bytes = evaluations->size() * sizeof(Evaluation);
  Evaluation* copy = nullptr;
  internal::Check(cudaMalloc(&copy, bytes), "cudaMalloc");
  internal::Check(
      cudaMemcpy(copy, evaluations->data(), bytes, cudaMemcpyDefault),
      "cudaMemcpy");
  EvaluateKernel<<<evaluations->size(), 1>>>(Functor(), copy);
  internal::Check(cudaGetLastError(), "cudaGetLastError");
  internal::Check(
      cudaMemcpy(evaluations->data(), copy, bytes, cudaMemcpyDefault),
      "cudaMemcpy");
  internal::Check(cudaFree(copy), "cudaFree");
  cudaFuncAttributes attributes;
  internal::Check(cudaFuncGetAttributes(&attributes, EvaluateKernel<Functor>),
                  "cudaFuncGetAttributes");
  return static_cast<int>(attributes.localSizeBytes);
}

#define INSTANTIATE(Functor) \
  template int EvaluateOnDevice<Functor>(std::vector<Evaluation>*);
CERES_GPU_FOR_EACH_FUNCTOR(INSTANTIATE)

}  // namespace ceres_gpu::test
