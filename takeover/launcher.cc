// ceres_gpu_run: runs a program with its calls of ceres::Solve taken over, and
// then says how many solves ran where.

#include <getopt.h>
#include <spawn.h>
#include <strings.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <stdexcept>
#include <string>
#include <system_error>

#include "protocol.h"

namespace ceres_gpu::takeover {
namespace {

constexpr char kUsage[] = R"(Usage: ceres_gpu_run [FLAGS] PROGRAM [ARGUMENTS]

Runs PROGRAM with ceres_gpu in place of ceres::Solve. The program must use the
shared Ceres )" CERES_GPU_CERES_VERSION
                          R"(, or be linked with ceres_gpu::takeover.

  --backend=cuda|lapack|eigen  cuda, the default, uses the GPU where there is
                               one and it gains, and the CPU otherwise
  --device=INDEX               the GPU to use (default 0)
  --automatic                  choose the Schur solver and the precision, in
                               place of the program's choice
  --report=none|brief|full     print a line or a report for each solve
  --help

Each flag sets an environment variable that can be set instead:
CERES_GPU_BACKEND, CERES_GPU_DEVICE, CERES_GPU_AUTOMATIC, CERES_GPU_REPORT.
)";

// The exit codes of env and the shells.
constexpr int kLauncherFailed = 125;
constexpr int kCannotRun = 126;
constexpr int kNotFound = 127;
constexpr int kKilledBySignal = 128;

// Returns false if there is nothing to run. Leaves optind at the program.
bool ParseFlags(int argc, char** argv) {
  const option flags[] = {{"backend", required_argument, nullptr, 'b'},
                          {"device", required_argument, nullptr, 'd'},
                          {"automatic", no_argument, nullptr, 'a'},
                          {"report", required_argument, nullptr, 'r'},
                          {"help", no_argument, nullptr, 'h'},
                          {}};
  const std::map<int, const char*> variables = {{'b', "CERES_GPU_BACKEND"},
                                                {'d', "CERES_GPU_DEVICE"},
                                                {'a', kAutomaticVariable},
                                                {'r', kReportVariable}};
  // The plus stops at the program's name, and so leaves it its own flags.
  for (int flag; (flag = getopt_long(argc, argv, "+h", flags, nullptr)) >= 0;) {
    if (flag == 'h') return false;
    if (flag == '?') throw std::invalid_argument("see --help");
    setenv(variables.at(flag), flag == 'a' ? "1" : optarg, 1);
  }
  if (optind == argc) throw std::invalid_argument("no program; see --help");
  return true;
}

// A mistake would otherwise show only at the first solve, perhaps hours later.
void CheckSettings() {
  const auto check = [](const char* variable, const std::string& allowed,
                        auto is_valid) {
    const char* value = std::getenv(variable);
    if (value == nullptr || *value == '\0' || is_valid(value)) return;
    throw std::invalid_argument("\"" + std::string(value) +
                                "\" is no value for " + variable +
                                " or its flag; use " + allowed);
  };
  const auto one_of = [](auto compare, auto... names) {
    return [=](const char* value) { return (!compare(value, names) || ...); };
  };
  // Ceres reads a library's name in any letter case.
  check("CERES_GPU_BACKEND", "cuda, lapack or eigen",
        one_of(strcasecmp, "cuda", "lapack", "eigen"));
  check(kReportVariable, "none, brief or full",
        one_of(std::strcmp, "none", "brief", "full"));
  check(kAutomaticVariable, "0 or 1", one_of(std::strcmp, "0", "1"));
  check("CERES_GPU_DEVICE", "a device's index", [](const char* value) {
    return std::strspn(value, "0123456789") == std::strlen(value);
  });
}

void Prepend(const char* variable, std::string entry) {
  const char* entries = std::getenv(variable);
  if (entries != nullptr && *entries != '\0')
    entry += std::string(":") + entries;
  setenv(variable, entry.c_str(), 1);
}

void SetPreload() {
  const std::filesystem::path library = std::filesystem::canonical(
      std::filesystem::read_symlink("/proc/self/exe").parent_path() /
      CERES_GPU_PRELOAD_LIBRARY);
  if (library.string().find(' ') == std::string::npos) {
    Prepend("LD_PRELOAD", library);
  } else {
    // A space would end an entry of LD_PRELOAD.
    Prepend("LD_LIBRARY_PATH", library.parent_path());
    Prepend("LD_PRELOAD", library.filename());
  }
}

// The temporary file that the program's processes append their events to.
class TallyFile {
 public:
  TallyFile()
      : path_(std::filesystem::absolute(std::filesystem::temp_directory_path() /
                                        "ceres_gpu_run.XXXXXX")) {
    const int file = mkstemp(path_.data());
    if (file < 0)
      throw std::system_error(errno, std::generic_category(), path_);
    close(file);
    setenv(kTallyVariable, path_.c_str(), 1);
  }
  TallyFile(const TallyFile&) = delete;
  TallyFile& operator=(const TallyFile&) = delete;
  ~TallyFile() { std::remove(path_.c_str()); }

  void PrintSummary(const char* program) const {
    struct Total {
      int count = 0;
      double seconds = 0;
    };
    std::map<std::string, Total> totals;
    std::ifstream lines(path_);
    std::string event;
    for (double seconds = 0; lines >> event >> seconds;) {
      ++totals[event].count;
      totals[event].seconds += seconds;
    }
    if (totals.empty()) {
      std::fprintf(stderr,
                   "ceres_gpu: %s was not taken over: it uses no shared Ceres. "
                   "If Ceres is built into it, relink it with "
                   "ceres_gpu::takeover.\n",
                   program);
      return;
    }
    const Total gpu = totals[kSolvedOnGpu], cpu = totals[kSolvedOnCpu],
                ceres = totals[kSolvedByCeres], failed = totals[kNotSolved];
    const int count = gpu.count + cpu.count + ceres.count + failed.count;
    if (count == 0 && totals.count(kCeresRefused) > 0) return;  // It said why.
    std::fprintf(stderr,
                 "ceres_gpu: %d solve%s: %d on the GPU (%.3f s), %d on the CPU "
                 "(%.3f s), %d by Ceres (%.3f s)",
                 count, count == 1 ? "" : "s", gpu.count, gpu.seconds,
                 cpu.count, cpu.seconds, ceres.count, ceres.seconds);
    if (failed.count > 0) std::fprintf(stderr, ", %d refused", failed.count);
    std::fputc('\n', stderr);
  }

 private:
  std::string path_;
};

// Waits for the child, and passes it the signals that other processes send to
// the launcher. Those from the terminal reach the child by themselves.
int Wait(pid_t child, const sigset_t& signals) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t info;
    const int signal = sigwaitinfo(&signals, &info);
    if (signal > 0 && signal != SIGCHLD && info.si_code != SI_KERNEL) {
      kill(child, signal);
    }
  }
  return WIFEXITED(status) ? WEXITSTATUS(status)
                           : kKilledBySignal + WTERMSIG(status);
}

int Launch(char** command) {
  SetPreload();
  const TallyFile tally;

  std::signal(SIGCHLD, SIG_DFL);  // If it is ignored, no status is kept.
  sigset_t signals, callers_mask;
  sigemptyset(&signals);
  for (int signal :
       {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2}) {
    sigaddset(&signals, signal);
  }
  sigprocmask(SIG_BLOCK, &signals, &callers_mask);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &callers_mask);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, command[0], nullptr, &attributes, command, environ);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) {
    std::fprintf(stderr, "ceres_gpu_run: cannot run %s: %s\n", command[0],
                 std::strerror(error));
    return error == ENOENT ? kNotFound : kCannotRun;
  }
  const int code = Wait(child, signals);
  tally.PrintSummary(command[0]);
  return code;
}

}  // namespace
}  // namespace ceres_gpu::takeover

int main(int argc, char** argv) {
  namespace takeover = ceres_gpu::takeover;
  try {
    if (!takeover::ParseFlags(argc, argv)) {
      std::fputs(takeover::kUsage, stdout);
      return EXIT_SUCCESS;
    }
    takeover::CheckSettings();
    return takeover::Launch(argv + optind);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "ceres_gpu_run: %s\n", error.what());
    return takeover::kLauncherFailed;
  }
}
