// Microseconds per batch on a GPU, for each CEC 2022 function and as a
// geometric mean.
//
//   cec2022_benchmark [DIMENSION POPULATION]...

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "cec2022_timing.h"

namespace ceres_gpu::cec2022 {
namespace {

void Run(int dimension, int population) {
  if (population < 1) throw std::runtime_error("the population is empty");
  const std::vector<Instance> instances =
      SeededInstances(dimension, /*seed=*/1);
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
}

}  // namespace
}  // namespace ceres_gpu::cec2022

int main(int argc, char** argv) try {
  std::vector<std::pair<int, int>> sizes = {
      {20, 100}, {20, 100'000}, {100, 10'000}, {1000, 10'000}};
  if (argc % 2 == 0)
    throw std::runtime_error("takes pairs DIMENSION POPULATION");
  if (argc > 1) sizes.clear();
  for (int i = 1; i < argc; i += 2) {
    sizes.emplace_back(std::atoi(argv[i]), std::atoi(argv[i + 1]));
  }
  std::printf("%-29s", "dimension x population");
  for (int function = 1; function <= ceres_gpu::cec2022::kNumFunctions;
       ++function) {
    std::printf("%7s", ("F" + std::to_string(function)).c_str());
  }
  std::printf("%9s\n", "mean");
  for (const auto& [dimension, population] : sizes) {
    ceres_gpu::cec2022::Run(dimension, population);
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "cec2022_benchmark: %s\n", error.what());
  return 1;
}
