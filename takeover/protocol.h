// What the parts of a takeover agree on. It needs no Ceres header, since the
// preload library and the launcher must load whatever Ceres is around.

#ifndef CERES_GPU_TAKEOVER_PROTOCOL_H_
#define CERES_GPU_TAKEOVER_PROTOCOL_H_

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

// The mangled names of ceres::Solve and ceres::Solver::Solve, which are the
// same in every version although the layouts of their arguments are not.
#define CERES_GPU_FREE_SOLVE \
  "_ZN5ceres5SolveERKNS_6Solver7OptionsEPNS_7ProblemEPNS0_7SummaryE"
#define CERES_GPU_MEMBER_SOLVE \
  "_ZN5ceres6Solver5SolveERKNS0_7OptionsEPNS_7ProblemEPNS0_7SummaryE"

// Solves with ceres_gpu. The arguments are those of ceres::Solve. Returns
// false, having done nothing, if the call is ceres_gpu's own forward to Ceres.
extern "C" bool CeresGpuTakeOverSolve(const void* options, void* problem,
                                      void* summary);

// The preloaded library's flag for whether this thread is in a solve.
extern "C" bool* CeresGpuSolvingFlag();

namespace ceres_gpu::takeover {

inline constexpr char kReportVariable[] = "CERES_GPU_REPORT";
inline constexpr char kAutomaticVariable[] = "CERES_GPU_AUTOMATIC";

// Names the launcher's tally: a file to which every process of the program adds
// one line, "<event> <seconds>", per event.
inline constexpr char kTallyVariable[] = "CERES_GPU_TALLY";
inline constexpr char kCeresFound[] = "found";
inline constexpr char kCeresRefused[] = "refused";
inline constexpr char kSolvedOnGpu[] = "gpu";
inline constexpr char kSolvedOnCpu[] = "cpu";
inline constexpr char kSolvedByCeres[] = "ceres";
inline constexpr char kNotSolved[] = "none";

// One append per line, so lines neither mix nor are lost in a crash.
inline void Tally(const char* event, double seconds = 0) {
  const char* path = std::getenv(kTallyVariable);
  if (path == nullptr) return;
  const int file = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) return;
  // Whole microseconds, since the program's locale may write 0,5 for 0.5.
  dprintf(file, "%s %.0fe-6\n", event, seconds * 1e6);
  close(file);
}

}  // namespace ceres_gpu::takeover

#endif  // CERES_GPU_TAKEOVER_PROTOCOL_H_
