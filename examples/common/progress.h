// Signs of life during long work.

#ifndef CERES_GPU_EXAMPLES_COMMON_PROGRESS_H_
#define CERES_GPU_EXAMPLES_COMMON_PROGRESS_H_

#include <chrono>
#include <future>
#include <mutex>
#include <string>

namespace ceres_gpu::examples {

// While one exists, a thread writes a line such as "[4 s] Reading a.txt: 35%"
// to standard error after each interval. So short work prints nothing.
class Progress {
 public:
  static constexpr std::chrono::milliseconds kInterval{2000};

  explicit Progress(std::string activity,
                    std::chrono::milliseconds interval = kInterval);
  ~Progress();

  // Sets what follows the activity.
  void SetDetail(std::string detail);

 private:
  std::mutex mutex_;
  std::string detail_;
  std::promise<void> finished_;
  std::future<void> printer_;
};

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_COMMON_PROGRESS_H_
