// Microseconds per batch through gpu-benchmarks' interface, for each CEC 2022
// function and as a geometric mean: wall clock with synchronisation, the median
// of repeated calls, and pageable host memory.
//
//   cec2022_benchmark [DIMENSION POPULATION]...

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <utility>
#include <vector>

#include "cec2022/binary_files.h"
#include "cuda_benchmark_suite.cuh"
#include "platform/device_context.h"
#include "platform/stopwatch.h"

namespace ceres_gpu::cec2022 {
namespace {

using internal::Check;

template <typename T>
double MedianMicroseconds(Benchmark<T>* benchmark, const T* points, T* values) {
  constexpr double kSeconds = 0.01;
  constexpr std::size_t kMinCalls = 7;
  benchmark->compute(points, values);
  Check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  std::vector<double> times;
  for (const internal::Stopwatch total;
       total.Seconds() < kSeconds || times.size() < kMinCalls;) {
    const internal::Stopwatch call;
    benchmark->compute(points, values);
    Check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
    times.push_back(1e6 * call.Seconds());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

void PrintRow(const std::string& title, const std::vector<double>& times) {
  std::printf("%-26s", title.c_str());
  double mean = 1;
  for (const double time : times) {
    std::printf("%7.0f", time);
    mean *= std::pow(time, 1.0 / kNumFunctions);
  }
  std::printf("%9.1f\n", mean);
}

template <typename T>
void Run(const std::vector<Instance>& instances, int population) {
  const int dimension = instances[0].dimension;
  std::vector<T> points(static_cast<std::size_t>(dimension) * population);
  std::vector<T> values(population);
  std::mt19937 engine;
  std::uniform_real_distribution<T> uniform(-X_BOUND, X_BOUND);
  for (T& x : points) x = uniform(engine);

  const auto context = internal::DeviceContext::Acquire(kDefaultDevice);
  const internal::ScopedDevice current(context->device());
  internal::Buffer<T> device_points(*context, points.size());
  internal::Buffer<T> device_values(*context, population);
  context->staging().Upload(device_points.data(), points.data(),
                            device_points.bytes(), context->stream(), 1);
  context->Synchronize();

  std::vector<double> on_device;
  std::vector<double> on_host;
  for (const Instance& instance : instances) {
    const BinaryFiles<T> files(instance);
    const std::unique_ptr<Benchmark<T>> benchmark(createBenchmark<T>(
        dimension, population, instance.function, files.shuffle.c_str(),
        files.shift.c_str(), files.matrix.c_str()));
    on_device.push_back(MedianMicroseconds(
        benchmark.get(), device_points.data(), device_values.data()));
    on_host.push_back(
        MedianMicroseconds(benchmark.get(), points.data(), values.data()));
  }
  const std::string title = std::to_string(dimension) + " x " +
                            std::to_string(population) +
                            (sizeof(T) == sizeof(float) ? " float" : " double");
  PrintRow(title + " device", on_device);
  PrintRow(title + " host", on_host);
}

void Run(int dimension, int population) {
  if (population < 1) throw std::runtime_error("the population is empty");
  std::vector<Instance> instances(kNumFunctions);
  for (int function = 1; function <= kNumFunctions; ++function) {
    std::string error;
    if (!MakeSeededInstance(function, dimension, /*seed=*/1,
                            &instances[function - 1], &error)) {
      throw std::runtime_error(error);
    }
  }
  Run<float>(instances, population);
  Run<double>(instances, population);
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
  std::printf("%-26s", "dimension x population");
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
