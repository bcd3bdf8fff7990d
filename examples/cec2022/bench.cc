// cec2022 bench: evaluations per second, from the median time of a batch.

#include <cstdio>
#include <functional>

#include "cec2022/commands.h"
#include "cec2022/suite_flags.h"
#include "common/machine_flags.h"
#include "common/median.h"
#include "common/progress.h"
#include "gflags/gflags.h"
#ifdef CERES_GPU_WITH_CUDA
#include "platform/device_context.h"
#endif

DEFINE_int64(population, 10'000, "The number of points in a batch.");
DEFINE_int32(milliseconds, 100, "How long to repeat each batch.");

namespace ceres_gpu::examples {
namespace {

void PrintRate(const std::function<void()>& evaluate) {
  evaluate();  // The first call allocates, and loads kernels.
  std::printf("%20.0f",
              static_cast<double>(FLAGS_population) /
                  MedianSeconds({1e-3 * FLAGS_milliseconds}, evaluate));
}

template <typename T>
void PrintDeviceMemoryRate(
    [[maybe_unused]] const cec2022::Evaluator<T>& evaluator,
    [[maybe_unused]] const std::vector<T>& host_points) {
#ifdef CERES_GPU_WITH_CUDA
  const auto context = internal::DeviceContext::Acquire(DeviceFromFlags());
  const internal::ScopedDevice current(context->device());
  internal::Buffer<T> points(*context, host_points.size());
  internal::Buffer<T> values(*context, FLAGS_population);
  context->staging().Upload(points.data(), host_points.data(), points.bytes(),
                            context->stream(), ThreadsFromFlags());
  std::string error;
  PrintRate([&] {
    Require(evaluator.Evaluate(points.data(), values.size(), values.data(),
                               &error, context->stream()),
            error);
    context->Synchronize();
  });
#endif
}

template <typename T>
void Bench(const std::vector<int>& functions) {
  const std::vector<double> numbers = RandomPoints(FLAGS_population);
  const std::vector<T> points(numbers.begin(), numbers.end());
  std::vector<T> values(FLAGS_population);
  const bool on_gpu = ResolveLibrary(LibraryFromFlags()) == ceres::CUDA;
  std::printf(
      "Evaluations per second on the %s (D = %d, %s, batches of %s, "
      "host threads: %d)\n%-8s%20s%s\n",
      on_gpu ? "GPU" : "CPU", FLAGS_dimension, UsesFloat() ? "float" : "double",
      std::to_string(FLAGS_population).c_str(), ThreadsFromFlags(), "function",
      "host memory", on_gpu ? "       device memory" : "");
  for (const int function : functions) {
    const auto evaluator =
        EvaluatorFromFlags<T>(function, on_gpu ? cec2022::Processor::kCuda
                                               : cec2022::Processor::kCpu);
    const Progress progress("Timing F" + std::to_string(function));
    std::printf("F%-7d", function);
    std::string error;
    PrintRate([&] {
      Require(evaluator->Evaluate(points.data(), FLAGS_population,
                                  values.data(), &error),
              error);
    });
    if (on_gpu) PrintDeviceMemoryRate(*evaluator, points);
    std::printf("\n");
    std::fflush(stdout);
  }
}

}  // namespace

void RunBench() {
  RequireAtLeast("population", FLAGS_population, 1);
  RequireAtLeast("milliseconds", FLAGS_milliseconds, 0);
  const std::vector<int> functions = FunctionsFromFlags();
  UsesFloat() ? Bench<float>(functions) : Bench<double>(functions);
}

}  // namespace ceres_gpu::examples
