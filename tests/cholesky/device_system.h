// A system of spd_system.h, built in device memory, where even the largest take
// milliseconds.

#ifndef CERES_GPU_TESTS_CHOLESKY_DEVICE_SYSTEM_H_
#define CERES_GPU_TESTS_CHOLESKY_DEVICE_SYSTEM_H_

#include <cstdint>
#include <vector>

#include "ceres_gpu/dense_cholesky.h"
#include "platform/device_context.h"

namespace ceres_gpu::test {

// Every function but SetSpectrum waits for the context's stream.
class DeviceSystem {
 public:
  DeviceSystem(internal::DeviceContext* context, std::int64_t size);

  // Fills both triangles, makes the right-hand side A times a seeded random
  // vector, and poisons the solution.
  void SetSpectrum(const std::vector<double>& eigenvalues);

  DenseCholesky::Matrix matrix() const {
    return {values_.data(), size_, values_.size() / size_};
  }
  const double* rhs() const { return rhs_.data(); }
  double* solution() { return solution_.data(); }

  std::vector<double> DownloadSolution() { return Download(solution_); }
  double BackwardError();

 private:
  internal::Buffer<double> Upload(const std::vector<double>& values);
  std::vector<double> Download(const internal::Buffer<double>& values);
  void Multiply(const double* x, double* y);

  internal::DeviceContext& context_;
  std::int64_t size_;
  internal::Buffer<double> cosines_;
  internal::Buffer<double> coefficients_;
  internal::Buffer<double> values_;
  internal::Buffer<double> rhs_;
  internal::Buffer<double> solution_;
};

}  // namespace ceres_gpu::test

#endif  // CERES_GPU_TESTS_CHOLESKY_DEVICE_SYSTEM_H_
