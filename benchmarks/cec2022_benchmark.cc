// Microseconds per batch on a GPU, for each CEC 2022 function and as a
// geometric mean.

#include <cstdio>
#include <stdexcept>

#include "cec2022_timing.h"
#include "common/command_line.h"
#include "gflags/gflags.h"

DEFINE_int32(dimension, 20, "The number of coordinates of a point.");
DEFINE_int32(population, 100'000, "The number of points in a batch.");

namespace ceres_gpu::cec2022 {
namespace {

int Main(const std::vector<std::string>&) {
  const int dimension = FLAGS_dimension, population = FLAGS_population;
  if (population < 1) throw std::invalid_argument("the population is empty");
  const std::vector<Instance> instances =
      SeededInstances(dimension, /*seed=*/1);
  std::printf("%-29s", "dimension x population");
  for (int function = 1; function <= kNumFunctions; ++function)
    std::printf("%7s", ("F" + std::to_string(function)).c_str());
  std::printf("%9s\n", "mean");
  for (const bool is_float : {true, false}) {
    for (const bool on_device : {true, false}) {
      const std::vector<double> times = SecondsPerBatch(
          instances, {population, is_float, on_device, {}}, /*seed=*/1);
      std::printf("%5d x %-7d %-6s %-6s", dimension, population,
                  is_float ? "float" : "double", on_device ? "device" : "host");
      for (const double seconds : times) std::printf("%7.0f", 1e6 * seconds);
      std::printf("%9.1f\n", 1e6 * GeometricMean(times));
    }
  }
  return 0;
}

}  // namespace
}  // namespace ceres_gpu::cec2022

int main(int argc, char** argv) {
  return ceres_gpu::examples::RunProgram(
      argc, argv,
      {"Microseconds per batch on a GPU, for each CEC 2022 function.",
       {{"Batch", {"dimension", "population"}}}},
      ceres_gpu::cec2022::Main);
}
