// The thousands of small solves that a mapper makes between its large ones.

#include <cmath>
#include <stdexcept>

#include "platform/format.h"
#include "suite/cases.h"

#ifdef CERES_GPU_WITH_CUDA
#include "common/machine_flags.h"
#include "platform/device_context.h"
#endif

namespace ceres_gpu::examples {
namespace {

using internal::Format;

constexpr int kNumSolves = 1000;
constexpr int kNumIterations = 4;

// Solves a new problem of six images in COLMAP's shape with each run. Returns
// the seconds that each took, and throws if their costs differ.
std::vector<double> SolveSixImages(std::uint32_t seed,
                                   const std::vector<Adjustment::Run>& runs) {
  constexpr double kTolerance = 1e-5;
  const auto reconstruction = GenerateInShape(*ParseSyntheticShape("6x100x400"),
                                              Shape::kColmapShared, seed);
  Adjustment adjustment(/*robustify=*/false);
  reconstruction->AddTo(&adjustment);
  const std::vector<double> start = adjustment.Save();
  std::vector<double> seconds;
  double first_cost = 0;
  for (Adjustment::Run run : runs) {
    run.options.max_num_iterations = kNumIterations;
    adjustment.Restore(start);
    const Adjustment::Result result = adjustment.Solve(run);
    const double cost = result.summary.final_cost;
    if (seconds.empty()) first_cost = cost;
    if (!result.summary.IsSolutionUsable() ||
        !(std::abs(cost / first_cost - 1) <= kTolerance)) {
      throw std::runtime_error(
          Format("with seed %u the cost is %.9e and not %.9e: %s", seed, cost,
                 first_cost, result.summary.message.c_str()));
    }
    seconds.push_back(result.seconds);
  }
  return seconds;
}

#ifdef CERES_GPU_WITH_CUDA
bool CudaHasStarted() { return internal::DeviceContext::IsWarm(); }

// All that the device has given out, to this process or any other.
double DeviceBytesInUse() {
  const auto context = internal::DeviceContext::Acquire(DeviceFromFlags());
  const internal::ScopedDevice current(context->device());
  std::size_t free = 0, total = 0;
  internal::Check(cudaMemGetInfo(&free, &total), "cudaMemGetInfo");
  return static_cast<double>(total - free);
}
#else
bool CudaHasStarted() { return false; }
double DeviceBytesInUse() { throw Skip{"this build has no CUDA"}; }
#endif

}  // namespace

void SmallCases(Suite& suite) {
  const std::uint32_t seed = suite.settings().seed;
  const int count =
      static_cast<int>(std::ceil(kNumSolves * suite.settings().scale));
  suite.Case("small/solves", [&] {
    // One thread and no ordering, as COLMAP asks for.
    const std::vector<Adjustment::Run> runs = {
        ParseSetting("ceres/eigen/dense_schur/threads=1"),
        ParseSetting("gpu/host/dense_schur/threads=1")};
    const bool had_started = CudaHasStarted();
    double ceres = 0, ours = 0;
    for (int i = 0; i < count; ++i) {
      const std::vector<double> seconds = SolveSixImages(seed + i, runs);
      ceres += seconds[0];
      ours += seconds[1];
    }
    if (!had_started && CudaHasStarted())
      throw std::runtime_error("small solves started CUDA");
    return Measurement{ours, Peer{"Ceres", ceres, 1},
                       Format("%d problems of 6 images, %d iterations each",
                              count, kNumIterations)};
  });
  if (!suite.settings().has_gpu) return;
  suite.Case("small/device_memory", [&] {
    constexpr int kFirstSolves = 10;
    const Adjustment::Run run = ParseSetting("cuda/host/dense_schur/threads=1");
    const auto bytes_after = [&](int num_solves) {
      for (int i = 0; i < num_solves; ++i) SolveSixImages(seed + i, {run});
      return DeviceBytesInUse();
    };
    const double before = bytes_after(kFirstSolves);
    return Measurement{
        bytes_after(count),
        Peer{Format("after the first %d", kFirstSolves), before, 1},
        Format("in use after %d more GPU solves", count),
        Measurement::Unit::kBytes};
  });
}

}  // namespace ceres_gpu::examples
