// gpu_evaluation.h in a build that has no GPU back end.

#include "cec2022/gpu_evaluation.h"
#include "platform/device_error.h"

namespace ceres_gpu::cec2022 {

Location Locate(const void*) { return {}; }

template <typename T>
std::unique_ptr<GpuEvaluation<T>> GpuEvaluation<T>::Create(const Plan<T>&,
                                                           int) {
  throw internal::DeviceError(internal::DeviceError::Kind::kUnavailable,
                              internal::kBuiltWithoutCuda);
}

template class GpuEvaluation<float>;
template class GpuEvaluation<double>;

}  // namespace ceres_gpu::cec2022
