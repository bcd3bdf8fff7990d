#include <dlfcn.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <string>
#include <utility>
#include <vector>

#include "device_bench/catalog.h"
#include "device_bench/host_fft.h"
#include "device_bench/processor.h"
#include "platform/parallel_for.h"

// Fortran passes the length of each character argument last.
template <class T>
using Gemm = void(const char*, const char*, const int*, const int*, const int*,
                  const T*, const T*, const int*, const T*, const int*,
                  const T*, T*, const int*, std::size_t, std::size_t);
template <class T>
using Gesv = void(const int* n, const int* num_rhs, T* a, const int* lda,
                  int* pivots, T* b, const int* ldb, int* info);
extern "C" {
Gemm<float> sgemm_;
Gemm<double> dgemm_;
Gesv<float> sgesv_;
Gesv<double> dgesv_;
}

namespace ceres_gpu::device_bench {
namespace {

template <class T>
class HostRoutines final : public Routines<T> {
 public:
  using typename Routines<T>::Call;

  void Fill(const Input& input, std::int64_t count, T* values) override {
    constexpr std::int64_t kGrain = 1 << 16;
    internal::ParallelForRanges(
        internal::HardwareThreads(), count, kGrain,
        [&](std::int64_t begin, std::int64_t end) {
          std::int64_t row = begin % input.rows;
          std::int64_t column = begin / input.rows;
          for (std::int64_t index = begin; index < end; ++index) {
            values[index] = static_cast<T>(input(row, column));
            if (++row < input.rows) continue;
            row = 0;
            ++column;
          }
        });
  }

  Call PlanMultiply(int n, const T* a, const T* b, T* c) override {
    return [=] {
      const T one = 1;
      const T zero = 0;
      std::get<Gemm<T>*>(std::pair(&sgemm_, &dgemm_))(
          "N", "N", &n, &n, &n, &one, a, &n, b, &n, &zero, c, &n, 1, 1);
    };
  }

  // A singular matrix leaves a wrong x, which the task's check finds.
  Call PlanBackslash(int n, T* a, T* x) override {
    return [=, pivots = std::vector<int>(n)]() mutable {
      const int num_rhs = 1;
      int info = 0;
      std::get<Gesv<T>*>(std::pair(&sgesv_, &dgesv_))(
          &n, &num_rhs, a, &n, pivots.data(), x, &n, &info);
    };
  }

  Call PlanFft(std::int64_t n, const T* in, T* out) override {
    return PlanHostFft(n, in, out);
  }
};

// Not every architecture's /proc/cpuinfo has a model.
std::string CpuModel(const utsname& system) {
  std::ifstream cpuinfo("/proc/cpuinfo");
  for (std::string line; std::getline(cpuinfo, line);) {
    const std::size_t colon = line.find(": ");
    if (line.rfind("model name", 0) == 0 && colon != std::string::npos)
      return line.substr(colon + 2);
  }
  return std::string(system.machine) + " CPU";
}

class HostProcessor final : public Processor {
 public:
  HostProcessor() {
    // gpuBench's budget for the host.
    constexpr double kMaxBytes = 4.0 * (1 << 30);
    const auto machine_bytes = static_cast<double>(internal::HostMemoryBytes());
    facts_.memory_bytes = std::min(kMaxBytes, machine_bytes / 2);

    utsname system = {};
    uname(&system);
    const int threads = internal::HardwareThreads();
    DeviceResults& results = facts_.results;
    results.name = CpuModel(system) + ", " + std::to_string(threads) +
                   (threads == 1 ? " thread" : " threads");
    results.is_host = true;
    results.configuration = {
        {"Memory", internal::FormatBytes(machine_bytes)},
        {"System", std::string(system.sysname) + " " + system.machine},
        {"Compiler version", __VERSION__}};
    // It names the kernels chosen for this CPU, which can matter several-fold.
    if (void* describe = dlsym(RTLD_DEFAULT, "openblas_get_config"))
      results.configuration[kBlas] = reinterpret_cast<char* (*)()>(describe)();
  }

  internal::Memory& memory() override { return internal::HostMemory(); }

  void Copy(void* to, const void* from, std::int64_t bytes) override {
    std::memcpy(to, from, bytes);
  }

  Routines<float>& in_single() override { return single_; }
  Routines<double>& in_double() override { return double_; }

 private:
  HostRoutines<float> single_;
  HostRoutines<double> double_;
};

}  // namespace

std::unique_ptr<Processor> MakeHostProcessor() {
  return std::make_unique<HostProcessor>();
}

}  // namespace ceres_gpu::device_bench
