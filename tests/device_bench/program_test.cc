// device_bench, run as a user runs it.

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <set>
#include <stdexcept>

#include "ceres_gpu/device.h"
#include "device_bench/report.h"
#include "device_bench/test_results.h"
#include "support/temporary_directory.h"
#include "support/test_support.h"

namespace ceres_gpu::device_bench {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

class DeviceBench : public testing::Test {
 protected:
  // In the test's own folder. The program stands beside this one.
  pid_t Start(Arguments arguments) const {
    arguments.insert(
        arguments.begin(),
        fs::read_symlink("/proc/self/exe").replace_filename("device_bench"));
    std::vector<char*> argv;
    for (std::string& argument : arguments) argv.push_back(argument.data());
    argv.push_back(nullptr);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, directory_.path().c_str());
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "log",
                                     O_WRONLY | O_CREAT | O_TRUNC, S_IRWXU);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t process = 0;
    const int error =
        posix_spawn(&process, argv[0], &actions, nullptr, argv.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) throw std::runtime_error("cannot start " + arguments[0]);
    return process;
  }

  // The exit status, or minus the signal that ended it.
  static int Wait(pid_t process) {
    int status = 0;
    waitpid(process, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }

  int Run(const Arguments& arguments) const { return Wait(Start(arguments)); }
  std::string Read(const char* name) const {
    return test::ReadFile(directory_.Path(name));
  }

  MachineResults Results() const {
    MachineResults results;
    std::string error;
    EXPECT_TRUE(ReadResults(directory_.Path("out.json"), &results, &error))
        << error;
    return results;
  }

  // Runs with no limit to speak of, until the saved results are enough.
  int RunUntil(const char* devices, const char* tasks,
               std::size_t num_series) const {
    const pid_t process =
        Start({"run", "--output=out.json", "--max_seconds=600", "--devices",
               devices, "--tasks", tasks});
    siginfo_t ended = {};
    for (MachineResults saved; ended.si_pid == 0; usleep(20'000)) {
      if (ReadResults(directory_.Path("out.json"), &saved, nullptr) &&
          saved.devices[0].series.size() >= num_series)
        break;
      waitid(P_PID, process, &ended, WEXITED | WNOHANG | WNOWAIT);
    }
    kill(process, SIGTERM);
    return Wait(process);
  }

  void ExpectEveryTaskAfterAnInterrupt(const char* devices,
                                       std::size_t num_series) {
    ASSERT_EQ(RunUntil(devices, "mtimes,backslash,fft,cholesky,schur,solve,cec",
                       num_series),
              -SIGTERM)
        << Read("log");
    const MachineResults results = Results();
    EXPECT_TRUE(results.interrupted);
    std::set<std::string> names;
    for (const Series& series : results.devices.at(0).series) {
      names.insert(SeriesName(series));
      for (const Sample& sample : series.samples)
        EXPECT_GT(sample.Rate(), 0)
            << SeriesName(series) << ": " << sample.failure;
    }
    EXPECT_EQ(names.size(), num_series);
    EXPECT_EQ(directory_.NumEntries(), 2);  // No temporary file is left.
  }

  test::TemporaryDirectory directory_;
};

TEST_F(DeviceBench, AnInterruptedRunOnTheHostKeepsEveryTask) {
  // gpuBench's, Cholesky, Solve, Schur and CEC.
  ExpectEveryTaskAfterAnInterrupt("cpu", 6 + 4 + 2 + 1 + 24);
}

TEST_F(DeviceBench, AnInterruptedRunOnTheGpuKeepsEveryTask) {
  SKIP_WITHOUT_GPU();
  ExpectEveryTaskAfterAnInterrupt("gpu", 6 + 2 + 1 + 1 + 24);
}

TEST_F(DeviceBench, RunsAndThenReports) {
  ASSERT_EQ(Run({"run", "--output", "out.json", "--max_seconds", "1",
                 "--devices=cpu", "--tasks=FFT"}),
            0)
      << Read("log");
  EXPECT_FALSE(Results().interrupted);
  const std::string name = Results().devices.at(0).name;
  ASSERT_EQ(Run({"report", "out.json", "out.json", "--html", "page", "--csv",
                 "table"}),
            0);
  for (const char* file : {"log", "page", "table"}) {
    EXPECT_TRUE(Contains(Read(file), name + " #2"));
    EXPECT_TRUE(Contains(Read(file), "NVIDIA H100"));
  }
  ASSERT_EQ(Run({"report", "out.json", "--noreference"}), 0);
  EXPECT_FALSE(Contains(Read("log"), "NVIDIA H100"));
}

TEST_F(DeviceBench, TheReferenceResultsAreCompleteAndGiveAdvice) {
  ASSERT_EQ(Run({"report"}), 0);
  const std::string text = Read("log");
  EXPECT_TRUE(Contains(text, "1  1.000  3 of 3"));
  EXPECT_TRUE(Contains(text, "--dense_linear_algebra_library=cuda"));
  EXPECT_FALSE(Contains(text, "No choice"));
  EXPECT_FALSE(Contains(text, "Failures"));
}

TEST_F(DeviceBench, MistakesAreNamedAndOverwriteNothing) {
  const std::string old = ToJson({{{"card"}}});
  directory_.Write("old", old);
  directory_.Write("bad", "{");
  std::vector<std::pair<Arguments, const char*>> cases = {
      {{}, "'run' or 'report'"},
      {{"run"}, "needs --output"},
      {{"run", "old"}, "unexpected argument 'old'"},
      {{"run", "--output=no/such"}, "cannot write no/such"},
      {{"run", "--output=old", "--max_seconds=0"}, "positive"},
      {{"run", "--output=old", "--max_seconds=nan"}, "positive"},
      {{"run", "--output=old", "--max_seconds=1e-9", "--devices=cpu"},
       "nothing was measured"},
      {{"run", "--output=old", "--tasks=fft,sort"}, "cannot be 'sort'"},
      {{"run", "--output=old", "--html=page"}, "'run' has no --html"},
      {{"report", "--output=old"}, "'report' has no --output"},
      {{"report", "--noreference"}, "nothing to report"},
      {{"report", "bad", "--html=old"}, "bad: not JSON"},
      {{"report", "old", "--csv=./old"}, "would be overwritten"},
      {{"report", "--html=page", "--csv=./page"}, "both name"},
      {{"report", "--html=old", "--csv=no/such"}, "cannot write no/such"}};
  if (ListDevices().empty())
    cases.push_back(
        {{"run", "--output=old", "--devices=gpu"}, "no GPU to measure"});
  for (const auto& [arguments, message] : cases) {
    EXPECT_EQ(Run(arguments), 1) << message;
    EXPECT_TRUE(Contains(Read("log"), message));
    EXPECT_EQ(Read("old"), old);
    EXPECT_EQ(directory_.NumEntries(), 3);
  }
}

}  // namespace
}  // namespace ceres_gpu::device_bench
