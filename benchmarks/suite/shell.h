// Other programs, started through the shell.

#ifndef CERES_GPU_BENCHMARKS_SUITE_SHELL_H_
#define CERES_GPU_BENCHMARKS_SUITE_SHELL_H_

#include <cstdlib>
#include <string>

#include "suite/suite.h"

namespace ceres_gpu::examples {

// As one word of a command.
inline std::string Quoted(const std::string& text) {
  return "'" + std::regex_replace(text, std::regex("'"), "'\\''") + "'";
}

// Skips the case unless the shell finds this name or path. Returns it quoted.
inline std::string RequireProgram(const std::string& program) {
  if (std::system(("command -v " + Quoted(program) + " >/dev/null").c_str()) !=
      0)
    throw Skip{"there is no " + program};
  return Quoted(program);
}

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_BENCHMARKS_SUITE_SHELL_H_
