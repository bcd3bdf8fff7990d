#include "common/progress.h"

#include <cstdio>
#include <utility>

#include "platform/stopwatch.h"

namespace ceres_gpu::examples {

Progress::Progress(std::string activity, std::chrono::milliseconds interval) {
  printer_ = std::async(
      std::launch::async, [this, interval, activity = std::move(activity),
                           finished = finished_.get_future()] {
        const internal::Stopwatch stopwatch;
        while (finished.wait_for(interval) == std::future_status::timeout) {
          const std::lock_guard lock(mutex_);
          std::fprintf(stderr, "[%.0f s] %s%s%s\n", stopwatch.Seconds(),
                       activity.c_str(), detail_.empty() ? "" : ": ",
                       detail_.c_str());
        }
      });
}

Progress::~Progress() {
  finished_.set_value();
  printer_.wait();
}

void Progress::SetDetail(std::string detail) {
  const std::lock_guard lock(mutex_);
  detail_ = std::move(detail);
}

}  // namespace ceres_gpu::examples
