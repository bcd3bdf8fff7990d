// The fixture of tests that run a program as a user does.

#ifndef CERES_GPU_TESTS_SUPPORT_PROGRAM_TEST_H_
#define CERES_GPU_TESTS_SUPPORT_PROGRAM_TEST_H_

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <stdexcept>
#include <string>

#include "gtest/gtest.h"
#include "support/temporary_directory.h"

namespace ceres_gpu::test {

class ProgramTest : public testing::Test {
 protected:
  // Runs a shell command in `directory_`, with the programs that stand beside
  // this one on the path. Returns the exit status, or minus the signal that
  // ended it.
  int Run(const std::string& command) { return Wait(Start(command)); }

  // The same for one program, which gets SIGTERM once is_time() is true.
  template <class Predicate>
  int RunAndInterrupt(const std::string& program, const Predicate& is_time) {
    const pid_t process = Start("exec " + program);
    for (siginfo_t ended = {}; ended.si_pid == 0 && !is_time(); usleep(10'000))
      waitid(P_PID, process, &ended, WEXITED | WNOHANG | WNOWAIT);
    kill(process, SIGTERM);
    return Wait(process);
  }

  // Standard output and error of the latest command, so far.
  std::string Out() const { return ReadFile(logs_.Path("out")); }
  std::string Err() const { return ReadFile(logs_.Path("err")); }

  std::string Read(const std::string& name) const {
    return ReadFile(directory_.Path(name));
  }

  TemporaryDirectory directory_;

 private:
  pid_t Start(const std::string& command) const {
    const std::string script =
        R"(cd "$1"; PATH="$2:$PATH"; exec >"$3" 2>"$4"; )" + command;
    const std::string programs =
        std::filesystem::read_symlink("/proc/self/exe").parent_path();
    const std::string out = logs_.Write("out", "");
    const std::string err = logs_.Write("err", "");
    const char* arguments[] = {"sh",
                               "-c",
                               script.c_str(),
                               "sh",
                               directory_.path().c_str(),
                               programs.c_str(),
                               out.c_str(),
                               err.c_str(),
                               nullptr};
    pid_t process = 0;
    if (posix_spawnp(&process, "sh", nullptr, nullptr,
                     const_cast<char**>(arguments), environ) != 0)
      throw std::runtime_error("cannot start " + command);
    return process;
  }

  static int Wait(pid_t process) {
    int status = 0;
    waitpid(process, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
  }

  TemporaryDirectory logs_;
};

}  // namespace ceres_gpu::test

#endif  // CERES_GPU_TESTS_SUPPORT_PROGRAM_TEST_H_
