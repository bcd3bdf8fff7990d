#include "program/evaluation_callback.h"

#include <cstring>

#include "ceres/version.h"

namespace ceres_gpu::internal {

ceres::EvaluationCallback* EvaluationCallbackOf(const ceres::Problem& problem) {
#if CERES_VERSION_MAJOR == 2 && CERES_VERSION_MINOR == 1
  // This version has no getter, and its layout is frozen: a Problem is one
  // pointer to an implementation whose first member is the options.
  static_assert(sizeof(ceres::Problem) == sizeof(void*));
  const ceres::Problem::Options* options = nullptr;
  std::memcpy(&options, static_cast<const void*>(&problem), sizeof(void*));
  return options->evaluation_callback;
#else
  return problem.options().evaluation_callback;
#endif
}

}  // namespace ceres_gpu::internal
