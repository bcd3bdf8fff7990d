#include "device_system.h"
#include "platform/parallel_for.h"
#include "spd_system.h"

namespace ceres_gpu::test {
namespace {

using internal::Buffer;
using internal::CeilDiv;
using internal::Check;
using internal::CheckLaunch;

constexpr int kThreads = 128;

__global__ void CoefficientKernel(const double* eigenvalues,
                                  const double* cosines, std::int64_t size,
                                  double* coefficients) {
  const std::int64_t m = blockIdx.x * kThreads + threadIdx.x;
  if (m < 2 * size)
    coefficients[m] = Coefficient(eigenvalues, cosines, size, m);
}

__global__ void FillKernel(const double* coefficients, std::int64_t size,
                           std::int64_t leading_dimension, double* values) {
  for (std::int64_t i = threadIdx.x; i < size; i += kThreads) {
    values[blockIdx.x * leading_dimension + i] =
        Entry(coefficients, i, blockIdx.x);
  }
}

__global__ void MultiplyKernel(const double* coefficients, std::int64_t size,
                               const double* x, double* y) {
  const std::int64_t i = blockIdx.x * kThreads + threadIdx.x;
  if (i >= size) return;
  AccurateSum sum;
  for (std::int64_t j = 0; j < size; ++j)
    sum.AddProduct(Entry(coefficients, i, j), x[j]);
  y[i] = sum.value();
}

}  // namespace

DeviceSystem::DeviceSystem(internal::DeviceContext* context, std::int64_t size)
    : context_(*context),
      size_(size),
      cosines_(Upload(CosineTable(size))),
      coefficients_(*context, 2 * size),
      values_(*context, size * internal::RoundUp(size, 16)),
      rhs_(*context, size),
      solution_(*context, size) {}

void DeviceSystem::SetSpectrum(const std::vector<double>& eigenvalues) {
  const Buffer<double> spectrum = Upload(eigenvalues);
  const Buffer<double> truth = Upload(RandomVector(size_, 1));
  cudaStream_t stream = context_.stream();
  CoefficientKernel<<<CeilDiv(2 * size_, kThreads), kThreads, 0, stream>>>(
      spectrum.data(), cosines_.data(), size_, coefficients_.data());
  FillKernel<<<size_, kThreads, 0, stream>>>(
      coefficients_.data(), size_, matrix().leading_dimension, values_.data());
  Multiply(truth.data(), rhs_.data());
  Check(cudaMemsetAsync(solution_.data(), 0xFF, solution_.bytes(), stream),
        "cudaMemsetAsync");
}

double DeviceSystem::BackwardError() {
  Buffer<double> product(context_, size_);
  Multiply(solution_.data(), product.data());
  return test::BackwardError(Download(product), Download(solution_),
                             Download(rhs_));
}

Buffer<double> DeviceSystem::Upload(const std::vector<double>& values) {
  Buffer<double> buffer(context_, static_cast<std::int64_t>(values.size()));
  context_.staging().Upload(buffer.data(), values.data(), buffer.bytes(),
                            context_.stream(), 1);
  return buffer;
}

std::vector<double> DeviceSystem::Download(const Buffer<double>& values) {
  std::vector<double> copy(values.size());
  context_.staging().Download(copy.data(), values.data(), values.bytes(),
                              context_.stream(), 1);
  return copy;
}

void DeviceSystem::Multiply(const double* x, double* y) {
  MultiplyKernel<<<CeilDiv(size_, kThreads), kThreads, 0, context_.stream()>>>(
      coefficients_.data(), size_, x, y);
  CheckLaunch("test system");
}

}  // namespace ceres_gpu::test
