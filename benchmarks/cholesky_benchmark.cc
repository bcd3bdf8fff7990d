// Times DenseCholesky's factorisation and solve beside cuSOLVER and LAPACK.

#include <cstdio>

#include "cholesky_timing.h"
#include "common/machine_flags.h"
#include "gflags/gflags.h"
#include "platform/text_fields.h"

DEFINE_string(sizes, "189,2313,6696,16002,41265", "The matrices' sizes.");
DEFINE_string(methods, "cusolver,cusolver_fp32,cusolver_irs,fp64,mixed,auto",
              "Any of these, and of the CPU's dposv, eigen, eigen_mixed, "
              "lapack and lapack_mixed.");
DEFINE_string(systems, "lm,1e4,1e9",
              "A number is the condition of a geometric spectrum, solved to a "
              "backward error of 1e-15. lm is a spectrum with a free gauge at "
              "radius 1e8, solved by Levenberg-Marquardt's rule.");
DEFINE_double(repeat_seconds, 0.05, "Repeats each timing for this long.");

namespace ceres_gpu::examples {
namespace {

template <class T>
T ParseAtLeastOne(const char* flag, const std::string& text) {
  const T value = internal::ParseNumber<T>(text).value_or(0);
  if (value < 1) ThrowBadFlag(flag, text);
  return value;
}

int Main(const std::vector<std::string>&) {
  const std::vector<std::string> methods = Split(FLAGS_methods, ',');
  for (const std::string& method : methods) ParseCholeskyMethod(method);
  std::printf("%d threads\n%6s %-7s %-14s %10s %6s %5s %9s\n",
              ThreadsFromFlags(), "size", "system", "method", "ms", "steps",
              "FP64", "error");
  for (const std::string& size : Split(FLAGS_sizes, ',')) {
    for (const std::string& name : Split(FLAGS_systems, ',')) {
      std::optional<double> condition;
      if (name != "lm") condition = ParseAtLeastOne<double>("systems", name);
      const CholeskySystem system(ParseAtLeastOne<int>("sizes", size),
                                  condition, /*seed=*/1);
      for (const std::string& method : methods) {
        const CholeskyTiming timing =
            ParseCholeskyMethod(method)(system, FLAGS_repeat_seconds);
        std::printf("%6d %-7s %-14s %10.3f %6d %5d %9.1e\n", system.size(),
                    name.c_str(), method.c_str(), 1e3 * timing.seconds,
                    timing.result.num_refinement_iterations,
                    timing.result.num_fp64_refactorizations,
                    timing.backward_error);
        std::fflush(stdout);
      }
    }
  }
  return 0;
}

}  // namespace
}  // namespace ceres_gpu::examples

int main(int argc, char** argv) {
  return ceres_gpu::examples::RunProgram(
      argc, argv,
      {"Times dense Cholesky solves. Each row also gives the\n"
       "refinement steps, the FP64 refactorisations and the backward error.",
       {{"Benchmark",
         {"sizes", "methods", "systems", "repeat_seconds", "num_threads"}}}},
      ceres_gpu::examples::Main);
}
