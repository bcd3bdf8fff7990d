#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <system_error>

#include "ceres_gpu/device.h"
#include "common/output_files.h"
#include "common/progress.h"
#include "common/solver_flags.h"
#include "gflags/gflags.h"
#include "gtest/gtest.h"
#include "support/temporary_directory.h"

namespace ceres_gpu::examples {
namespace {

namespace fs = std::filesystem;
using test::ReadFile;
using test::TemporaryDirectory;

Solver::Options OptionsWith(const char* flag, const char* value) {
  const gflags::FlagSaver saver;
  gflags::SetCommandLineOption(flag, value);
  Solver::Options options;
  ApplySolverFlags(&options);
  return options;
}

TEST(SolverFlags, PrecisionIsAutomaticUnlessGiven) {
  EXPECT_TRUE(OptionsWith("num_threads", "1").automatic_precision);
  EXPECT_TRUE(
      OptionsWith("mixed_precision_solves", "true").use_mixed_precision_solves);
  const Solver::Options fp64 = OptionsWith("mixed_precision_solves", "false");
  EXPECT_FALSE(fp64.use_mixed_precision_solves || fp64.automatic_precision);
}

TEST(SolverFlags, NameTheLinearSolver) {
  EXPECT_EQ(OptionsWith("linear_solver", "Dense_Schur").linear_solver_type,
            ceres::DENSE_SCHUR);
  EXPECT_TRUE(OptionsWith("linear_solver", "auto").automatic_linear_solver);
}

TEST(SolverFlags, RefuseBadValues) {
  EXPECT_THROW(OptionsWith("linear_solver", "schur"), std::invalid_argument);
  EXPECT_THROW(OptionsWith("num_threads", "0"), std::invalid_argument);
  EXPECT_THROW(OptionsWith("device", "-2"), std::invalid_argument);
}

TEST(MachineFlags, DeviceChoosesTheLibraryOrAgreesWithIt) {
  const gflags::FlagSaver saver;
  gflags::SetCommandLineOption("device", "1");
  EXPECT_EQ(LibraryFromFlags(), Library::kCuda);
  EXPECT_EQ(DeviceFromFlags(), 1);
  gflags::SetCommandLineOption("device", "cpu");
  EXPECT_EQ(ResolveLibrary(LibraryFromFlags()), ceres::EIGEN);
  gflags::SetCommandLineOption("dense_linear_algebra_library", "cuda");
  EXPECT_THROW(LibraryFromFlags(), std::invalid_argument);
}

TEST(MachineFlags, AutoIsTheGpuOrElseEigen) {
  EXPECT_EQ(ResolveLibrary(LibraryFromFlags()),
            ListDevices().empty() ? ceres::EIGEN : ceres::CUDA);
}

TEST(ProgressDeathTest, ShowsLongWorkOnly) {
  const TemporaryDirectory directory;
  const std::string log = directory.Path("log");
  const auto work = [&] {
    if (std::freopen(log.c_str(), "w", stderr) == nullptr) std::abort();
    std::setbuf(stderr, nullptr);
    { const Progress brief("Counting", std::chrono::hours(1)); }
    Progress progress("Reading", std::chrono::milliseconds(1));
    progress.SetDetail("35%");
    while (ReadFile(log).find(" s] Reading: 35%\n") == std::string::npos)
      usleep(1000);
    std::_Exit(0);
  };
  EXPECT_EXIT(work(), testing::ExitedWithCode(0), "");
  EXPECT_EQ(ReadFile(log).find("Counting"), std::string::npos);
}

TEST(OutputFile, ReplacesOnlyOnCommit) {
  const TemporaryDirectory directory;
  const std::string path = directory.Write("out", "old");
  OutputFile(path).Write("abandoned");
  EXPECT_EQ(ReadFile(path), "old");
  WriteFileAtomically(path, "new");
  EXPECT_EQ(ReadFile(path), "new");
  EXPECT_EQ(directory.NumEntries(), 1);
}

TEST(OutputFile, KeepsLinksAndPermissions) {
  const TemporaryDirectory directory;
  const std::string path = directory.Write("out", "old");
  const auto private_file = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, private_file);
  fs::create_symlink(path, directory.Path("link"));
  WriteFileAtomically(directory.Path("link"), "new");
  EXPECT_EQ(ReadFile(path), "new");
  EXPECT_EQ(fs::status(path).permissions(), private_file);
}

TEST(OutputFile, FollowsALinkToANewFile) {
  const TemporaryDirectory directory;
  fs::create_directory(directory.Path("runs"));
  fs::create_symlink("runs/out", directory.Path("link"));
  WriteFileAtomically(directory.Path("link"), "new");
  EXPECT_EQ(ReadFile(directory.Path("runs/out")), "new");
  EXPECT_TRUE(fs::is_symlink(directory.Path("link")));
  fs::create_symlink("loop", directory.Path("loop"));
  EXPECT_THROW(CheckWritable(directory.Path("loop")), std::system_error);
}

TEST(OutputFile, IsCheckedBeforeTheWork) {
  const TemporaryDirectory directory;
  EXPECT_THROW(CheckWritable(directory.Path("no/out")), std::system_error);
  EXPECT_THROW(CheckWritable(directory.path()), std::system_error);
  CheckWritable(directory.Path("out"));
  EXPECT_EQ(directory.NumEntries(), 0);
}

TEST(OutputFile, FullDiskLeavesTheOldFile) {
  const TemporaryDirectory directory;
  const std::string path = directory.Write("out", "old");
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit unlimited;
  getrlimit(RLIMIT_FSIZE, &unlimited);
  const rlimit small = {100, unlimited.rlim_max};
  setrlimit(RLIMIT_FSIZE, &small);
  EXPECT_THROW(WriteFileAtomically(path, std::string(200, 'x')),
               std::system_error);
  setrlimit(RLIMIT_FSIZE, &unlimited);
  EXPECT_EQ(ReadFile(path), "old");
  EXPECT_EQ(directory.NumEntries(), 1);
}

TEST(OutputFileDeathTest, InterruptWaitsForTheWholeFile) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const TemporaryDirectory directory;
    const auto write_through_interrupt = [&] {
      std::signal(signal, SIG_DFL);
      OutputFile file(directory.Path("out"));
      file.Write("first ");
      std::raise(signal);
      file.Write("second");
      file.Commit();
    };
    EXPECT_EXIT(write_through_interrupt(), testing::KilledBySignal(signal), "");
    EXPECT_EQ(ReadFile(directory.Path("out")), "first second");
    EXPECT_EQ(directory.NumEntries(), 1);
  }
}

TEST(InterruptGuard, LeavesAnIgnoredSignalIgnored) {
  for (const int signal : {SIGINT, SIGHUP}) {
    const auto previous = std::signal(signal, SIG_IGN);
    {
      InterruptGuard guard;
      std::raise(signal);
      EXPECT_EQ(guard({}), ceres::SOLVER_CONTINUE);
    }
    std::signal(signal, previous);
  }
}

TEST(OutputFileDeathTest, InterruptThatEndsTheReaderStillSaves) {
  const TemporaryDirectory directory;
  const auto report_and_save = [&] {
    std::signal(SIGTERM, SIG_DFL);
    const InterruptGuard guard;
    std::raise(SIGTERM);
    std::raise(SIGPIPE);
    WriteFileAtomically(directory.Path("out"), "best");
  };
  EXPECT_EXIT(report_and_save(), testing::KilledBySignal(SIGTERM), "");
  EXPECT_EQ(ReadFile(directory.Path("out")), "best");
}

TEST(OutputFileDeathTest, SecondInterruptLeavesNothingBehind) {
  const TemporaryDirectory directory;
  const auto insist = [&] {
    std::signal(SIGINT, SIG_DFL);
    OutputFile file(directory.Path("out"));
    file.Write("half");
    while (std::raise(SIGINT) == 0) usleep(50'000);
  };
  EXPECT_EXIT(insist(), testing::KilledBySignal(SIGINT), "");
  EXPECT_EQ(directory.NumEntries(), 0);
}

}  // namespace
}  // namespace ceres_gpu::examples
