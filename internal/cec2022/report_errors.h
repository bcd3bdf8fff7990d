// Inside the suite, failures are exceptions; its public functions return them.

#ifndef CERES_GPU_INTERNAL_CEC2022_REPORT_ERRORS_H_
#define CERES_GPU_INTERNAL_CEC2022_REPORT_ERRORS_H_

#include <exception>
#include <new>
#include <string>

namespace ceres_gpu::cec2022 {

// Returns whether body() succeeded. If not, `error`, unless null, says why.
template <typename Body>
bool ReportErrors(std::string* error, const Body& body) {
  try {
    body();
    return true;
  } catch (const std::bad_alloc&) {
    if (error != nullptr) *error = "Out of host memory.";
  } catch (const std::exception& failure) {
    if (error != nullptr) *error = failure.what();
  }
  return false;
}

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_INTERNAL_CEC2022_REPORT_ERRORS_H_
