#include "device_bench/advice.h"

#include <algorithm>
#include <map>
#include <optional>

#include "device_bench/catalog.h"
#include "device_bench/numbers.h"

namespace ceres_gpu::device_bench {
namespace {

// A smaller gain than this is within the noise of a shared machine.
constexpr double kWorthwhile = 1.1;

const std::string kLibraryFlag = "--dense_linear_algebra_library=";
const std::string kMixedFlag = "--mixed_precision_solves";

// Seconds by number of cameras.
using Times = std::map<std::int64_t, double>;

// The best time at each size; of any library, if `library` is empty.
Times TimesOf(const DeviceResults& device, const char* function,
              DataType data_type, const std::string& library = "") {
  Times times;
  for (const Series& series : device.series) {
    if (series.function != function || series.data_type != data_type ||
        (!library.empty() && series.library != library))
      continue;
    for (const Sample& sample : series.samples) {
      if (!(sample.Rate() > 0)) continue;
      double& best =
          times.try_emplace(sample.size, sample.seconds).first->second;
      best = std::min(best, sample.seconds);
    }
  }
  return times;
}

struct Contest {
  // Such as "from 64 cameras".
  std::string Range() const {
    return "from " + FormatCount(*wins_from) + " cameras" +
           (wins_from == smallest ? " (the fewest measured)" : "");
  }
  // Such as "2.10 times as fast as `rival` at 512 cameras".
  std::string Lead(const std::string& rival) const {
    return FormatNumber(speedup) + " times as fast as " + rival + " at " +
           FormatCount(largest) + " cameras, the most compared";
  }

  std::int64_t smallest = 0;
  std::int64_t largest = 0;
  double speedup = 0;  // At the largest size.
  std::optional<std::int64_t> wins_from = {};
};

// None if the two have no size in common.
std::optional<Contest> Compare(const Times& challenger, const Times& holder) {
  std::optional<Contest> contest;
  for (const auto& [size, seconds] : challenger) {
    const auto other = holder.find(size);
    if (other == holder.end()) continue;
    if (!contest) contest = Contest{size};
    contest->largest = size;
    contest->speedup = other->second / seconds;
    if (contest->speedup < kWorthwhile) {
      contest->wins_from.reset();
    } else if (!contest->wins_from) {
      contest->wins_from = size;
    }
  }
  return contest;
}

// Also sets `library` to the one to use on large problems, if that is known.
std::string AdviseOnHostLibrary(const DeviceResults& host,
                                std::string* library) {
  std::optional<Contest> contest;
  for (const auto& [winner, loser] :
       {std::pair(kEigen, kLapack), std::pair(kLapack, kEigen)}) {
    contest = Compare(TimesOf(host, kCholesky, DataType::kDouble, winner),
                      TimesOf(host, kCholesky, DataType::kDouble, loser));
    if (!contest)
      return "No choice of library: Cholesky was not timed in both.";
    if (!contest->wins_from) continue;
    *library = winner;
    return "On the CPU, use " + kLibraryFlag + winner + " " + contest->Range() +
           ": it factors " + contest->Lead(loser) + ".";
  }
  return "On the CPU, either library will do: lapack factors " +
         contest->Lead(kEigen) + ".";
}

// OpenBLAS falls back to these kernels, without AVX, on a CPU newer than
// itself.
std::string AdviseOnBlas(const DeviceResults& host) {
  const auto blas = host.configuration.find(kBlas);
  if (blas == host.configuration.end() ||
      blas->second.find("Prescott") == std::string::npos)
    return "";
  return " OpenBLAS uses its slowest kernels here, which holds back lapack, "
         "MTimes and Backslash: update it, or set OPENBLAS_CORETYPE.";
}

std::string AdviseOnGpuLibrary(const DeviceResults& gpu,
                               const Times& host_solves) {
  Times solves = TimesOf(gpu, kSolve, DataType::kDouble);
  const std::optional<Contest> warm = Compare(solves, host_solves);
  if (!warm)
    return "No choice of library: Solve was not timed both here and on the "
           "CPU.";
  const std::string lead = ": it solves " + warm->Lead("the CPU") + ".";
  if (!warm->wins_from) return "Do not use " + kLibraryFlag + kCuda + lead;

  for (auto& [size, seconds] : solves) seconds += gpu.startup_seconds;
  const Contest cold = *Compare(solves, host_solves);
  return "Use " + kLibraryFlag + kCuda + " " + warm->Range() + lead +
         " Starting the GPU takes " + FormatNumber(gpu.startup_seconds) +
         " s per process, which a single solve of three steps " +
         (cold.wins_from ? "repays " + cold.Range()
                         : "does not repay at these sizes") +
         ".";
}

std::string AdviseOnPrecision(const DeviceResults& device,
                              const std::string& library) {
  const std::optional<Contest> contest =
      Compare(TimesOf(device, kCholesky, DataType::kMixed, library),
              TimesOf(device, kCholesky, DataType::kDouble, library));
  if (!contest)
    return "No choice of precision: Cholesky was not timed in both.";
  return kMixedFlag +
         (contest->wins_from ? " pays " + contest->Range() : " does not pay") +
         ": the reduced solve is " + contest->Lead("in double") + ".";
}

}  // namespace

std::vector<DeviceAdvice> Advise(const MachineResults& machine) {
  Times host_solves;
  for (const DeviceResults& device : machine.devices)
    if (device.is_host)
      host_solves = TimesOf(device, kSolve, DataType::kDouble);

  std::vector<DeviceAdvice> advice;
  for (const DeviceResults& device : machine.devices) {
    std::string library;
    std::string on_library =
        device.is_host
            ? AdviseOnHostLibrary(device, &library) + AdviseOnBlas(device)
            : AdviseOnGpuLibrary(device, host_solves);
    advice.push_back({device.name, std::move(on_library),
                      AdviseOnPrecision(device, library)});
  }
  return advice;
}

}  // namespace ceres_gpu::device_bench
