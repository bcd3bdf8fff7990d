// The library that LD_PRELOAD puts in front of a shared Ceres.
//
// It defines ceres::Solver::Solve, which the free ceres::Solve calls too. It
// links neither Ceres nor the solver, so it is harmless in the shells and tools
// that a program starts. The solver is a second library, loaded at the first
// solve and only next to the version of Ceres that it was built for.

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <mutex>
#include <string>

#include "protocol.h"

extern "C" void InterposedSolve(void* solver, const void* options,
                                void* problem,
                                void* summary) asm(CERES_GPU_MEMBER_SOLVE);

namespace ceres_gpu::takeover {
namespace {

using MemberSolve = decltype(&InterposedSolve);
using TakeOverSolve = decltype(&CeresGpuTakeOverSolve);

// The real file of the library that holds this address.
std::filesystem::path FileOf(const void* address) {
  Dl_info info;
  if (dladdr(address, &info) == 0) return {};
  std::error_code ignored;
  return std::filesystem::canonical(info.dli_fname, ignored);
}

// The Solve of the Ceres that the program was linked with, or else of the one
// that came with the caller's library, as in a Python module.
void* FindCeresSolve(const void* caller) {
  if (void* solve = dlsym(RTLD_NEXT, CERES_GPU_MEMBER_SOLVE)) return solve;
  if (caller == nullptr) return nullptr;
  void* library = dlopen(FileOf(caller).c_str(), RTLD_LAZY | RTLD_NOLOAD);
  return library == nullptr ? nullptr : dlsym(library, CERES_GPU_MEMBER_SOLVE);
}

// Ceres has no call that gives its version, but its file name does.
bool IsOurCeres(const std::filesystem::path& file) {
  return file.filename().string().rfind(
             "libceres.so." CERES_GPU_CERES_VERSION ".", 0) == 0;
}

void Refuse(const std::string& reason) {
  std::fprintf(stderr, "ceres_gpu: cannot take over: %s\n", reason.c_str());
  Tally(kCeresRefused);
}

void RefuseVersion(const std::filesystem::path& file) {
  Refuse("this build is for the shared Ceres " CERES_GPU_CERES_VERSION
         ", and the program's is in " +
         file.string() + ". Build ceres_gpu against that Ceres.");
}

TakeOverSolve LoadSolver() {
  const std::filesystem::path file =
      FileOf(reinterpret_cast<void*>(&FileOf))
          .replace_filename(CERES_GPU_SOLVER_LIBRARY);
  if (void* library = dlopen(file.c_str(), RTLD_NOW)) {
    return reinterpret_cast<TakeOverSolve>(
        dlsym(library, "CeresGpuTakeOverSolve"));
  }
  Refuse(dlerror());
  return nullptr;
}

// Before main, while stopping loses no work. A Ceres that is loaded later and
// does not match is left to solve by itself.
__attribute__((constructor)) void CheckLinkedCeres() {
  const void* solve = FindCeresSolve(nullptr);
  if (solve == nullptr) return;
  const std::filesystem::path file = FileOf(solve);
  if (!IsOurCeres(file)) {
    RefuseVersion(file);
    std::_Exit(EXIT_FAILURE);
  }
  Tally(kCeresFound);
}

bool IsOurCeresElseWarn(const void* solve) {
  // Looking up a file takes longer than a small solve.
  thread_local const void* last_solve = nullptr;
  thread_local bool last_matched = false;
  if (solve != last_solve) {
    last_solve = solve;
    last_matched = IsOurCeres(FileOf(solve));
    static std::once_flag warned;
    if (!last_matched) std::call_once(warned, RefuseVersion, FileOf(solve));
  }
  return last_matched;
}

}  // namespace
}  // namespace ceres_gpu::takeover

bool* CeresGpuSolvingFlag() {
  thread_local bool is_solving = false;
  return &is_solving;
}

void InterposedSolve(void* solver, const void* options, void* problem,
                     void* summary) {
  namespace takeover = ceres_gpu::takeover;
  void* ceres_solve = takeover::FindCeresSolve(__builtin_return_address(0));
  if (takeover::IsOurCeresElseWarn(ceres_solve)) {
    static const takeover::TakeOverSolve take_over = takeover::LoadSolver();
    if (take_over != nullptr && take_over(options, problem, summary)) return;
  }
  reinterpret_cast<takeover::MemberSolve>(ceres_solve)(solver, options, problem,
                                                       summary);
}
