// benchmark_suite, on tiny scenes. Its answers are tested, and never its times.

#include "gmock/gmock.h"
#include "support/program_test.h"

namespace ceres_gpu::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class BenchmarkSuite : public ProgramTest {
 protected:
  int RunSuite(const std::string& flags) {
    return Run(
        "benchmark_suite --scale=0.0002 --repeat_seconds=0 --random_seed=1 "
        "--num_threads=2 " +
        flags);
  }
};

TEST_F(BenchmarkSuite, EveryGroupGivesRightAnswers) {
  // The launcher cannot load into a sanitised program, and --scale does not
  // shrink the dimension of a CEC function.
  ASSERT_EQ(RunSuite("--filter='^(?!launcher|cec2022/gpu/100)' "
                     "--markdown=tables --plot=plot"),
            0)
      << Out() << Err();
  EXPECT_THAT(Out(), HasSubstr("--random_seed=1"));
  EXPECT_THAT(Out(), HasSubstr("arrays/T21/time is skipped"));
  for (const std::string group :
       {"small", "arrays", "whole", "cholesky", "cec2022", "shape", "process",
        "versus", "auto", "files", "solvers", "cpu", "slow"})
    EXPECT_THAT(Read("tables"), HasSubstr("## " + group + "\n\n| Case |"));
  // What was recorded says nothing about a smaller scene.
  EXPECT_THAT(Read("tables"), Not(HasSubstr("Caspar")));
  EXPECT_THAT(Read("plot"),
              ContainsRegex("^<svg.*>Ceres</text>.*level 3</text>.*</svg>"));
}

TEST_F(BenchmarkSuite, AWrongCostIsAFailureAndComesFirst) {
  // A stand-in whose two solvers disagree.
  directory_.Write("bundle_adjuster", R"(#!/bin/sh
    for flag; do case $flag in --report_json=*) report=${flag#*=};; esac; done
    if [ "$2" = --solver=ceres ]; then cost=100; else cost=101; fi
    echo '{"backend": "cpu", "peak_host_memory_bytes": 1, "final_cost":' $cost } >"$report")");
  ASSERT_EQ(Run("chmod +x bundle_adjuster"), 0);
  EXPECT_EQ(RunSuite("--programs=. --filter='small/solves|host_memory'"), 1);
  EXPECT_THAT(
      Out(),
      ContainsRegex(
          "Notes\nprocess/V744/level1/host_memory +FAILED +"
          "the cost is 1.010000e.02 and not 1.000000e.02\nsmall/solves"));
}

TEST_F(BenchmarkSuite, TheFilterSelectsCases) {
  EXPECT_EQ(RunSuite("--list --filter='versus/L1723'"), 0);
  EXPECT_EQ(Out(), "versus/L1723/level3\nversus/L1723/level1\n");
  EXPECT_EQ(RunSuite("--filter=nothing"), 1);
  EXPECT_THAT(Err(), HasSubstr("matches no case"));
}

}  // namespace
}  // namespace ceres_gpu::test
