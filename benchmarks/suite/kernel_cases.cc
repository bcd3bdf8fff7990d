// DenseCholesky and the CEC 2022 functions.

#include <cmath>
#include <stdexcept>

#include "cec2022_timing.h"
#include "cholesky_timing.h"
#include "common/machine_flags.h"
#include "platform/format.h"
#include "suite/cases.h"

namespace ceres_gpu::examples {
namespace {

using internal::Format;

int ScaledCount(int count, double factor) {
  constexpr int kFew = 16;
  return std::max(kFew, static_cast<int>(count * factor));
}

CholeskyTiming TimeAndCheck(const std::string& method, int size,
                            std::optional<double> condition,
                            const SuiteSettings& settings) {
  // Levenberg-Marquardt's rule leaves 1e-6 of the model's decrease.
  const double tolerance = condition ? 1e-14 : 1e-4;
  const CholeskyTiming timing = ParseCholeskyMethod(method)(
      CholeskySystem(ScaledCount(size, settings.scale), condition,
                     settings.seed),
      settings.repeat_seconds / 4);
  if (timing.backward_error <= tolerance) return timing;
  throw std::runtime_error(Format("%s has a backward error of %.1e",
                                  method.c_str(), timing.backward_error));
}

}  // namespace

void CholeskyCases(Suite& suite) {
  // A peer's time does not depend on the spectrum.
  std::map<std::pair<std::string, int>, double> peers;
  const auto add = [&](const std::string& peer, int size,
                       const std::string& method,
                       std::optional<double> condition, double target) {
    const std::string system =
        condition ? Format("1e%.0f", std::log10(*condition)) : "lm";
    suite.Case(Format("cholesky/%s/%d/%s/%s", peer == "dposv" ? "cpu" : "gpu",
                      size, method.c_str(), system.c_str()),
               [&] {
                 double& peer_seconds = peers[{peer, size}];
                 if (peer_seconds == 0)
                   peer_seconds =
                       TimeAndCheck(peer, size, 1e4, suite.settings()).seconds;
                 const CholeskyTiming ours =
                     TimeAndCheck(method, size, condition, suite.settings());
                 return Measurement{
                     ours.seconds, Peer{peer, peer_seconds, target},
                     Format("%s, %d refinement steps, %d again in FP64, "
                            "backward error %.0e",
                            ours.result.precision.c_str(),
                            ours.result.num_refinement_iterations,
                            ours.result.num_fp64_refactorizations,
                            ours.backward_error)};
               });
  };
  const std::pair<int, double> gpu_targets[] = {
      {189, 2}, {2313, 1.5}, {6696, 2}, {16002, 3}, {41265, 4}};
  for (const auto& [size, target] : gpu_targets) {
    if (!suite.settings().has_gpu) break;
    add("cusolver", size, "auto", std::nullopt, target);
    add("cusolver", size, "mixed", 1e4, kParity);
    add("cusolver", size, "mixed", 1e9, kParity);
    add("cusolver", size, "fp64", 1e4, kParity);
  }
  for (const int size : {189, 693, 6696}) {
    for (const char* method : {"eigen", "eigen_mixed", "lapack"})
      add("dposv", size, method, 1e4, kParity);
  }
}

void CecCases(Suite& suite) {
  const SuiteSettings& settings = suite.settings();
  std::map<int, std::vector<cec2022::Instance>> instances;
  const auto measure = [&](int dimension, const cec2022::Batch& batch,
                           Peer peer) {
    if (instances.count(dimension) == 0)
      instances[dimension] = cec2022::SeededInstances(dimension, settings.seed);
    return Measurement{cec2022::GeometricMean(SecondsPerBatch(
                           instances[dimension], batch, settings.seed)),
                       std::move(peer),
                       "per batch, the geometric mean of 12 functions"};
  };

  struct Row {
    int dimension, population;
    // gpu-benchmarks' microseconds: float and then double, each in device and
    // then host memory.
    double recorded[4];
  };
  for (const Row& row : {Row{20, 100, {49, 64, 46, 63}},
                         Row{20, 100'000, {295, 1345, 311, 2630}},
                         Row{100, 10'000, {103, 563, 109, 982}},
                         Row{1000, 10'000, {1437, 7206, 1332, 12583}}}) {
    for (int k = 0; k < 4 && settings.has_gpu; ++k) {
      const cec2022::Batch batch = {
          ScaledCount(row.population, settings.scale),
          k < 2,
          k % 2 == 0,
          {cec2022::Processor::kAuto, DeviceFromFlags(), ThreadsFromFlags()}};
      const double recorded = 1e-6 * row.recorded[k];
      const double target =
          batch.is_in_device_memory && row.population == 100'000 ? 4 : 2;
      suite.Case(Format("cec2022/gpu/%dx%d/%s/%s", row.dimension,
                        row.population, batch.is_float ? "float" : "double",
                        batch.is_in_device_memory ? "device" : "host"),
                 [&] {
                   return measure(
                       row.dimension, batch,
                       Recorded("gpu-benchmarks", recorded, recorded / target));
                 });
    }
  }

  // Millions of evaluations a second at dimension 20, on one EPYC core.
  const double organisers_rate = cec2022::GeometricMean(
      {6.1, 3.3, 0.54, 1.5, 1.8, 4.3, 0.36, 0.29, 0.80, 0.50, 0.27, 0.29});
  for (const int population : {100, 1000, 10'000}) {
    suite.Case(Format("cec2022/cpu/20x%d/double/threads=1", population), [&] {
      const int count = ScaledCount(population, settings.scale);
      return measure(
          20,
          {count, false, false, {cec2022::Processor::kCpu, kDefaultDevice, 1}},
          {"the organisers' program (recorded on an EPYC)",
           1e-6 * count / organisers_rate, 2});
    });
  }
}

}  // namespace ceres_gpu::examples
