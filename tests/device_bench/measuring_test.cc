#include <algorithm>
#include <complex>
#include <map>
#include <new>
#include <stdexcept>

#include "device_bench/sweep.h"
#include "device_bench/tasks.h"
#include "support/test_support.h"

namespace ceres_gpu::device_bench {
namespace {

// Sweeps tasks that do nothing but advance a clock.
class SweepTest : public testing::Test {
 protected:
  // Sizes are 1, 4, 16 ..., and a run takes `speed` seconds for each unit.
  Task& Add(
      const std::string& name, double speed,
      const std::function<void(std::int64_t)>& check = [](std::int64_t) {}) {
    struct Fake : Trial {
      double Run() override { return run(); }
      void Check() override { check(); }
      std::function<double()> run;
      std::function<void()> check;
    };
    Task& task = tasks_.emplace_back();
    task.series.function = name;
    for (std::int64_t size = 1; size < 1 << 30; size *= 4)
      task.steps.push_back({size, 1.0 * size, 1.0 * size});
    task.prepare = [=](std::int64_t size) {
      auto trial = std::make_unique<Fake>();
      trial->check = [=] { check(size); };
      trial->run = [=, calls = 0]() mutable {
        // The third call is the quickest, apart from the warm-up's false claim.
        const double seconds = speed * size * (++calls == 3 ? 1 : 1.01);
        now_ += seconds;
        return calls == 1 ? seconds / 2 : seconds;
      };
      return trial;
    };
    return task;
  }

  std::map<std::string, std::vector<Sample>> RunFor(double seconds) {
    now_ = 0;
    std::map<std::string, std::vector<Sample>> samples;
    Sweep(
        tasks_, [&] { return seconds - now_; },
        [&](const Task& task, const Sample& sample) {
          samples[task.series.function].push_back(sample);
        });
    return samples;
  }

  std::vector<Task> tasks_;
  double now_ = 0;
};

TEST_F(SweepTest, SharesTheTimeAndKeepsToIt) {
  Add("fast", 1e-6);
  Add("slow", 1e-3);
  for (const double limit : {1.0, 7.0, 40.0, 300.0}) {
    auto samples = RunFor(limit);
    EXPECT_LE(now_, limit);
    for (const auto& [name, speed] :
         {std::pair("fast", 1e-6), std::pair("slow", 1e-3)}) {
      const Sample& last = samples[name].back();
      EXPECT_DOUBLE_EQ(last.seconds, speed * last.size);
      // Its four runs had at least a sixteenth of the time.
      EXPECT_GT(4 * last.seconds, limit / 16);
    }
  }
}

TEST_F(SweepTest, OneStallDoesNotStarveATask) {
  Add("stalled", 1e-6,
      [this](std::int64_t size) { now_ += size == 4 ? 2 : 1e-6; });
  Add("smooth", 1e-6);
  auto samples = RunFor(10);
  EXPECT_GE(samples["stalled"].size() + 1, samples["smooth"].size());
}

TEST_F(SweepTest, AFailureIsRecordedWithoutATimeAndEndsOnlyItsTask) {
  Add("wrong", 1e-3, [](std::int64_t size) {
    if (size == 16) throw std::runtime_error("wrong result");
  });
  Add("sound", 1e-3);
  auto samples = RunFor(100);
  ASSERT_EQ(samples["wrong"].size(), 3u);
  EXPECT_EQ(samples["wrong"][2].failure, "wrong result");
  EXPECT_EQ(samples["wrong"][2].seconds, 0);
  EXPECT_GT(samples["sound"].size(), 3u);
}

TEST_F(SweepTest, MemoryAndTheWatchdogEndATaskQuietly) {
  Add("budget", 1e-3).max_bytes = 20;
  Add("watchdog", 1e-3).max_run_seconds = 0.01;
  Add("refused", 1e-3, [](std::int64_t size) {
    if (size > 16) throw std::bad_alloc();
  });
  Add("no room at all", 1e-3).max_bytes = 0;
  auto samples = RunFor(100);
  for (const char* name : {"budget", "watchdog", "refused"}) {
    EXPECT_EQ(samples[name].back().size, 16) << name;
    EXPECT_EQ(samples[name].back().failure, "") << name;
  }
  EXPECT_EQ(samples["no room at all"].at(0).failure, "out of memory");
}

std::vector<Task> AllTasks(Processor* processor) {
  std::vector<Task> tasks;
  for (const auto make : {GpuBenchTasks, CholeskyTasks, CecTasks})
    for (const Task& task : make(processor)) tasks.push_back(task);
  return tasks;
}

void ExpectRightResults(Processor* processor, int num_sizes) {
  for (const Task& task : AllTasks(processor)) {
    for (int i = 0; i < num_sizes; ++i) {
      SCOPED_TRACE(task.series.function + " at " +
                   std::to_string(task.steps[i].size));
      const std::unique_ptr<Trial> trial = task.prepare(task.steps[i].size);
      EXPECT_THROW(trial->Check(), std::runtime_error) << "before any run";
      for (int run = 0; run < 2; ++run) EXPECT_GT(trial->Run(), 0);
      EXPECT_NO_THROW(trial->Check());
    }
  }
}

TEST(Tasks, AreRightOnTheHost) {
  ExpectRightResults(MakeHostProcessor().get(), 3);
}

TEST(Tasks, AreRightOnTheGpu) {
  SKIP_WITHOUT_GPU();
  ExpectRightResults(MakeGpuProcessor(ListDevices()[0], 0).get(), 5);
}

TEST(Tasks, CountOperationsAsGpuBenchDoes) {
  const auto host = MakeHostProcessor();
  const std::vector<Task> tasks = GpuBenchTasks(host.get());
  EXPECT_EQ(tasks[0].steps[0].work, 64512);  // N = 32
  EXPECT_EQ(tasks[1].steps[0].work, 23381);
  EXPECT_EQ(tasks[2].steps[0].work, 51200);  // n = 1024
  EXPECT_EQ(tasks[1].steps.back().size, 8192 * 8192);
}

// The host, but whatever is read back from it in double has lost its low
// digits.
class LossyProcessor final : public Processor {
 public:
  LossyProcessor() { facts_ = host_->facts(); }

  Routines<float>& in_single() override { return host_->in_single(); }
  Routines<double>& in_double() override { return host_->in_double(); }
  internal::Memory& memory() override { return host_->memory(); }
  void Copy(void* to, const void* from, std::int64_t bytes) override {
    std::transform(static_cast<const double*>(from),
                   static_cast<const double*>(from) + bytes / sizeof(double),
                   static_cast<double*>(to),
                   [](double value) { return static_cast<float>(value); });
  }

 private:
  std::unique_ptr<Processor> host_ = MakeHostProcessor();
};

TEST(Tasks, DoNotTakeSinglePrecisionForDouble) {
  LossyProcessor processor;
  for (const Task& task : AllTasks(&processor)) {
    if (task.series.data_type != DataType::kDouble) continue;
    const std::unique_ptr<Trial> trial = task.prepare(task.steps[0].size);
    trial->Run();
    EXPECT_THROW(trial->Check(), std::runtime_error) << task.series.function;
  }
}

TEST(Tasks, TheHostsFftMatchesTheDefinitionOnRandomInput) {
  constexpr int kLength = 1 << 14;  // Enough for two threads.
  const auto host = MakeHostProcessor();
  std::vector<double> in(2 * kLength);
  std::vector<double> out(2 * kLength);
  host->routines<double>().Fill({Input::Kind::kUniform, 2}, 2 * kLength,
                                in.data());
  host->routines<double>().PlanFft(kLength, in.data(), out.data())();
  for (int k = 0; k < kLength; k += 1093) {
    std::complex<double> sum;
    for (int j = 0; j < kLength; ++j) {
      sum += std::complex(in[2 * j], in[2 * j + 1]) *
             std::polar(1.0, -2 * M_PI * (j * k % kLength) / kLength);
    }
    EXPECT_LT(std::abs(std::complex(out[2 * k], out[2 * k + 1]) - sum), 1e-9)
        << k;
  }
}

}  // namespace
}  // namespace ceres_gpu::device_bench
