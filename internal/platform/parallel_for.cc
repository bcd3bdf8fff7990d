#include "platform/parallel_for.h"

#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

namespace ceres_gpu::internal {
namespace {

// A solve's loops follow each other within this time, and waking a sleeping
// thread takes a good part of it.
constexpr std::chrono::microseconds kSpinTime(300);

// Waits a moment. Yielding is a system call, but without it spinning threads
// would starve working ones whenever there are more threads than cores.
void Relax(int* num_spins) {
  constexpr int kSpinsPerYield = 64;
  if (++*num_spins % kSpinsPerYield == 0) return std::this_thread::yield();
#ifdef __x86_64__
  __builtin_ia32_pause();
#endif
}

struct Loop {
  void Work(int thread) {
    try {
      for (std::int64_t task = next_task++; task < num_tasks;
           task = next_task++)
        body(task, thread);
    } catch (...) {
      next_task = num_tasks;
      if (!failed.exchange(true)) error = std::current_exception();
    }
  }

  const std::function<void(std::int64_t, int)>& body;
  const std::int64_t num_tasks;
  int free_seats;  // Guarded by the pool's mutex.
  std::atomic<std::int64_t> next_task = 0;
  std::atomic<int> working_helpers = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr error = nullptr;
};

class ThreadPool {
 public:
  // Never destroyed, so that loops work during static destruction too. A forked
  // child has none of the workers, and gets a new pool.
  static ThreadPool& Get() {
    static ThreadPool* pool = [] {
      pthread_atfork(nullptr, nullptr, [] { pool = new ThreadPool; });
      return new ThreadPool;
    }();
    return *pool;
  }

  void Run(Loop* loop) {
    Open(loop);
    loop->Work(0);
    {
      const std::lock_guard lock(mutex_);
      Close(loop);
    }
    for (int num_spins = 0; loop->working_helpers > 0;) Relax(&num_spins);
  }

 private:
  void Open(Loop* loop) {
    const int seats = loop->free_seats;
    int num_to_wake = 0;
    {
      const std::lock_guard lock(mutex_);
      Grow(std::max(seats, std::min(num_busy_ + seats, HardwareThreads() - 1)));
      open_loops_.push_back(loop);
      has_open_loop_ = true;
      num_to_wake = seats - (num_workers_ - num_busy_ - num_asleep_);
    }
    for (int i = 0; i < num_to_wake; ++i) wake_.notify_one();
  }

  void Close(Loop* loop) {
    open_loops_.erase(std::remove(open_loops_.begin(), open_loops_.end(), loop),
                      open_loops_.end());
    has_open_loop_ = !open_loops_.empty();
  }

  void Grow(int num_workers) {
    try {
      for (; num_workers_ < num_workers; ++num_workers_)
        std::thread([this] { Serve(); }).detach();
    } catch (const std::system_error&) {
      // The system allows no more threads; the ones that exist do the work.
    }
  }

  void Serve() {
    for (;;) {
      const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
      std::unique_lock lock(mutex_, std::defer_lock);
      for (int num_spins = 0; !(has_open_loop_ && lock.try_lock());
           Relax(&num_spins)) {
        if (std::chrono::steady_clock::now() > deadline) {
          lock.lock();
          ++num_asleep_;
          if (open_loops_.empty()) wake_.wait(lock);
          --num_asleep_;
          break;
        }
      }
      if (open_loops_.empty()) continue;

      Loop* loop = open_loops_.front();
      const int thread = loop->free_seats--;
      if (loop->free_seats == 0) Close(loop);
      ++loop->working_helpers;
      ++num_busy_;
      lock.unlock();
      loop->Work(thread);
      --num_busy_;
      --loop->working_helpers;
    }
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Loop*> open_loops_;
  std::atomic<bool> has_open_loop_ = false;
  std::atomic<int> num_busy_ = 0;
  int num_asleep_ = 0;
  int num_workers_ = 0;
};

}  // namespace

int HardwareThreads() {
  static const int count = [] {
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0)
      return CPU_COUNT(&allowed);
    return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
  }();
  return count;
}

void ParallelFor(int num_threads, std::int64_t num_tasks,
                 const std::function<void(std::int64_t, int)>& body) {
  const auto num_helpers =
      static_cast<int>(std::min<std::int64_t>(num_threads, num_tasks) - 1);
  if (num_helpers <= 0) {
    for (std::int64_t task = 0; task < num_tasks; ++task) body(task, 0);
    return;
  }
  Loop loop{body, num_tasks, num_helpers};
  ThreadPool::Get().Run(&loop);
  if (loop.error) std::rethrow_exception(loop.error);
}

}  // namespace ceres_gpu::internal
