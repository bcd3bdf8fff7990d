// device_bench, run as a user runs it.

#include "support/program_test.h"

#include <csignal>
#include <set>

#include "ceres_gpu/device.h"
#include "device_bench/report.h"
#include "device_bench/test_results.h"
#include "support/test_support.h"

namespace ceres_gpu::device_bench {
namespace {

class DeviceBench : public test::ProgramTest {
 protected:
  MachineResults Results() const {
    MachineResults results;
    std::string error;
    EXPECT_TRUE(ReadResults(directory_.Path("out.json"), &results, &error))
        << error;
    return results;
  }

  void ExpectEveryTaskAfterAnInterrupt(const std::string& devices,
                                       std::size_t num_series) {
    const auto has_every_series = [&] {
      MachineResults saved;
      return ReadResults(directory_.Path("out.json"), &saved, nullptr) &&
             saved.devices[0].series.size() >= num_series;
    };
    ASSERT_EQ(
        RunAndInterrupt(
            "device_bench run --output=out.json --max_seconds=600 "
            "--tasks=mtimes,backslash,fft,cholesky,schur,solve,cec --devices=" +
                devices,
            has_every_series),
        -SIGTERM)
        << Err();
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
    EXPECT_EQ(directory_.NumEntries(), 1);  // No temporary file is left.
  }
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
  ASSERT_EQ(Run("device_bench run --output out.json --max_seconds 1 "
                "--devices=cpu --tasks=FFT"),
            0)
      << Err();
  EXPECT_FALSE(Results().interrupted);
  const std::string name = Results().devices.at(0).name;
  ASSERT_EQ(
      Run("device_bench report out.json out.json --html page --csv table"), 0);
  for (const std::string& text : {Out(), Read("page"), Read("table")}) {
    EXPECT_TRUE(Contains(text, name + " #2"));
    EXPECT_TRUE(Contains(text, "NVIDIA H100"));
  }
  ASSERT_EQ(Run("device_bench report out.json --noreference"), 0);
  EXPECT_FALSE(Contains(Out(), "NVIDIA H100"));
}

TEST_F(DeviceBench, TheReferenceResultsAreCompleteAndGiveAdvice) {
  ASSERT_EQ(Run("device_bench report"), 0);
  const std::string text = Out();
  EXPECT_TRUE(Contains(text, "1  1.000  3 of 3"));
  EXPECT_TRUE(Contains(text, "--dense_linear_algebra_library=cuda"));
  EXPECT_FALSE(Contains(text, "No choice"));
  EXPECT_FALSE(Contains(text, "Failures"));
}

TEST_F(DeviceBench, MistakesAreNamedAndOverwriteNothing) {
  const std::string old = ToJson({{{"card"}}});
  directory_.Write("old", old);
  directory_.Write("bad", "{");
  std::vector<std::pair<std::string, const char*>> cases = {
      {"", "'run' or 'report'"},
      {"run", "needs --output"},
      {"run old", "unexpected argument 'old'"},
      {"run --output=no/such", "cannot write no/such"},
      {"run --output=old --max_seconds=0", "positive"},
      {"run --output=old --max_seconds=nan", "positive"},
      {"run --output=old --max_seconds=1e-9 --devices=cpu",
       "nothing was measured"},
      {"run --output=old --tasks=fft,sort", "cannot be 'sort'"},
      {"run --output=old --html=page", "--html does not go with run"},
      {"report --output=old", "--output does not go with report"},
      {"report --noreference", "nothing to report"},
      {"report bad --html=old", "bad: not JSON"},
      {"report old --csv=./old", "would be overwritten"},
      {"report --html=page --csv=./page", "both name"},
      {"report --html=old --csv=no/such", "cannot write no/such"}};
  if (ListDevices().empty())
    cases.push_back({"run --output=old --devices=gpu", "no GPU to measure"});
  for (const auto& [arguments, message] : cases) {
    EXPECT_EQ(Run("device_bench " + arguments), 1) << message;
    EXPECT_TRUE(Contains(Err(), message));
    EXPECT_EQ(Read("old"), old);
    EXPECT_EQ(directory_.NumEntries(), 2);
  }
}

}  // namespace
}  // namespace ceres_gpu::device_bench
