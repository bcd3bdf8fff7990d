#include "cec2022_timing.h"

#include <cmath>
#include <random>
#include <stdexcept>
#include <type_traits>

#include "cec2022/oracle.h"
#include "common/median.h"
#include "platform/format.h"
#include "platform/memory.h"
#include "platform/parallel_for.h"

#ifdef CERES_GPU_WITH_CUDA
#include "platform/device_context.h"
#endif

namespace ceres_gpu::cec2022 {
namespace {

// Compares a few points from all over the batch. One may differ, because F4
// rounds its arguments and F3 oscillates fast.
template <typename T>
void CheckValues(const Instance& instance, const std::vector<T>& points,
                 const std::vector<T>& values) {
  constexpr std::size_t kSamples = 8;
  constexpr double kTolerance = std::is_same_v<T, float> ? 1e-2 : 1e-9;
  const auto position = [&](std::size_t sample) {
    return sample * (values.size() - 1) / (kSamples - 1);
  };
  std::vector<double> samples;
  for (std::size_t sample = 0; sample < kSamples; ++sample) {
    const T* point = &points[position(sample) * instance.dimension];
    samples.insert(samples.end(), point, point + instance.dimension);
  }
  const std::vector<double> expected = OracleValues(instance, samples);
  int num_wrong = 0;
  for (std::size_t sample = 0; sample < kSamples; ++sample) {
    const double value = values[position(sample)];
    const auto wanted = static_cast<T>(expected[sample]);
    if (value != wanted && !(std::abs(value / wanted - 1) <= kTolerance) &&
        ++num_wrong > 1) {
      throw std::runtime_error(
          internal::Format("F%d is %.12g, and should be %.12g",
                           instance.function, value, wanted));
    }
  }
}

// `wait` returns when the work that is queued on `memory` is done.
template <typename T, class Wait>
std::vector<double> Time(const std::vector<Instance>& instances,
                         const Batch& batch, std::uint32_t seed,
                         internal::Memory& memory, const Wait& wait) {
  constexpr examples::Repeats kRepeats = {0.01, 7};
  std::vector<T> points(std::size_t{1} * instances[0].dimension *
                        batch.population);
  std::mt19937 engine(seed);
  std::uniform_real_distribution<T> uniform(-kBound, kBound);
  for (T& x : points) x = uniform(engine);
  std::vector<T> values(batch.population);
  internal::Buffer<T> input(memory, points.size());
  internal::Buffer<T> output(memory, values.size());
  wait();
  internal::CopyAnyMemory(input.data(), points.data(), input.bytes());

  std::vector<double> times;
  for (const Instance& instance : instances) {
    std::string error;
    const auto evaluator =
        Evaluator<T>::Create(instance, batch.options, &error);
    const auto evaluate = [&] {
      if (!evaluator || !evaluator->Evaluate(input.data(), batch.population,
                                             output.data(), &error))
        throw std::runtime_error(error);
      wait();
    };
    evaluate();
    times.push_back(examples::MedianSeconds(kRepeats, evaluate));
    internal::CopyAnyMemory(values.data(), output.data(), output.bytes());
    CheckValues(instance, points, values);
  }
  return times;
}

}  // namespace

std::vector<Instance> SeededInstances(int dimension, std::uint32_t seed) {
  std::vector<Instance> instances(kNumFunctions);
  internal::ParallelFor(
      internal::HardwareThreads(), kNumFunctions, [&](std::int64_t i, int) {
        std::string error;
        if (!MakeSeededInstance(static_cast<int>(i) + 1, dimension, seed,
                                &instances[i], &error))
          throw std::runtime_error(error);
        instances[i].definition = Definition::kGpuBenchmarks;
      });
  return instances;
}

std::vector<double> SecondsPerBatch(const std::vector<Instance>& instances,
                                    const Batch& batch, std::uint32_t seed) {
  const auto time = [&](internal::Memory& memory,
                        const std::function<void()>& wait) {
    return batch.is_float ? Time<float>(instances, batch, seed, memory, wait)
                          : Time<double>(instances, batch, seed, memory, wait);
  };
  if (!batch.is_in_device_memory) return time(internal::HostMemory(), [] {});
#ifdef CERES_GPU_WITH_CUDA
  const auto context = internal::DeviceContext::Acquire(batch.options.device);
  const internal::ScopedDevice current(context->device());
  return time(*context, [] {
    internal::Check(cudaDeviceSynchronize(), "cudaDeviceSynchronize");
  });
#else
  throw std::runtime_error("a build without CUDA has no device memory");
#endif
}

double GeometricMean(const std::vector<double>& values) {
  double mean = 1;
  for (const double value : values)
    mean *= std::pow(value, 1.0 / values.size());
  return mean;
}

}  // namespace ceres_gpu::cec2022
