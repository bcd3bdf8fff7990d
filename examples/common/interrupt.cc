#include "common/interrupt.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <ctime>

namespace ceres_gpu::examples {
namespace {

constexpr std::array kSignals = {SIGINT, SIGTERM, SIGHUP};

int num_guards = 0;
std::array<struct sigaction, kSignals.size()> previous_actions;
std::atomic<int> noted_signal = 0;
std::atomic<std::int64_t> noted_at_ms = 0;

// The list only grows, so a handler can walk it on any thread at any time.
struct Temporary {
  std::string path;
  const Temporary* next;
};
std::atomic<const Temporary*> temporaries = nullptr;

void NoteSignal(int signal) {
  // Programs such as timeout(1) send one request as two signals.
  constexpr std::int64_t kSameRequestMs = 1000;
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  const std::int64_t now_ms = now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
  std::int64_t first_ms = 0;
  if (noted_at_ms.compare_exchange_strong(first_ms, now_ms)) {
    // Ctrl-C ends a reader such as tee(1) too. That must not stop the saving.
    std::signal(SIGPIPE, SIG_IGN);
    noted_signal = signal;
  } else if (now_ms - first_ms >= kSameRequestMs) {
    for (const Temporary* file = temporaries; file != nullptr;
         file = file->next)
      unlink(file->path.c_str());
    std::signal(signal, SIG_DFL);
    std::raise(signal);
  }
}

}  // namespace

InterruptGuard::InterruptGuard() {
  if (num_guards++ > 0) return;
  struct sigaction action = {};
  action.sa_handler = NoteSignal;
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < kSignals.size(); ++i) {
    sigaction(kSignals[i], nullptr, &previous_actions[i]);
    if (previous_actions[i].sa_handler != SIG_IGN)
      sigaction(kSignals[i], &action, nullptr);
  }
}

InterruptGuard::~InterruptGuard() {
  if (--num_guards > 0) return;
  for (std::size_t i = 0; i < kSignals.size(); ++i)
    sigaction(kSignals[i], &previous_actions[i], nullptr);
  noted_at_ms = 0;
  if (const int signal = noted_signal.exchange(0)) {
    std::fflush(stdout);
    std::raise(signal);
  }
}

bool InterruptGuard::Interrupted() { return noted_signal != 0; }

void InterruptGuard::RemoveAtSecondSignal(const std::string& path) {
  temporaries = new Temporary{path, temporaries};
}

ceres::CallbackReturnType InterruptGuard::operator()(
    const ceres::IterationSummary&) {
  return Interrupted() ? ceres::SOLVER_TERMINATE_SUCCESSFULLY
                       : ceres::SOLVER_CONTINUE;
}

}  // namespace ceres_gpu::examples
