// Ctrl-C, put off until the program has tidied up.

#ifndef CERES_GPU_EXAMPLES_COMMON_INTERRUPT_H_
#define CERES_GPU_EXAMPLES_COMMON_INTERRUPT_H_

#include <string>

#include "ceres/iteration_callback.h"

namespace ceres_gpu::examples {

// While one exists, SIGINT, SIGTERM and SIGHUP are only noted. When the last
// one goes, standard output is flushed and the noted signal ends the process. A
// second signal, a second or more after the first, ends it at once. A signal
// that is ignored, as under nohup or in a script's background job, stays so.
// Create and destroy them on one thread.
//
// As a callback it stops a solve, which then keeps its best point.
class InterruptGuard final : public ceres::IterationCallback {
 public:
  InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard() override;

  static bool Interrupted();

  // Names a temporary file for that second signal to remove, if it is still
  // there by then.
  static void RemoveAtSecondSignal(const std::string& path);

  ceres::CallbackReturnType operator()(
      const ceres::IterationSummary& summary) override;
};

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_COMMON_INTERRUPT_H_
