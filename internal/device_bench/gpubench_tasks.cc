// gpuBench's three tasks, with its sizes, operation counts and memory factors.

#include <complex>

#include "device_bench/catalog.h"
#include "device_bench/checks.h"
#include "device_bench/tasks.h"

namespace ceres_gpu::device_bench {
namespace {

using Kind = Input::Kind;

// Relative errors. Rounding stays several times below them at every size,
// and single precision in place of double is far above.
template <class T>
constexpr double kTolerance =
    kDataTypeOf<T> == DataType::kSingle ? 1e-4 : 1e-11;

int Side(std::int64_t elements) {
  return static_cast<int>(std::lround(std::sqrt(elements)));
}

template <class T>
class MTimes final : public Trial {
 public:
  static constexpr const char* kName = kMTimes;
  static constexpr double kMemoryFactor = 3.5;
  static constexpr double kMaxElements = 0x1p32;
  static double Operations(double elements) {
    return elements * (2 * std::sqrt(elements) - 1);
  }

  MTimes(Processor* processor, std::int64_t elements)
      : processor_(processor),
        n_(Side(elements)),
        a_(processor, {Kind::kUniform, n_, /*seed=*/1}, n_),
        b_(processor, {Kind::kUniform, n_, /*seed=*/2}, n_),
        c_(processor, elements),
        call_(processor->routines<T>().PlanMultiply(n_, a_.data(), b_.data(),
                                                    c_.data())) {}

  double Run() override { return TimeCall(processor_, call_); }

  void Check() override {
    for (const std::int64_t index : IndicesToCheck(std::int64_t{n_} * n_)) {
      double sum = 0;
      for (int k = 0; k < n_; ++k)
        sum += a_.input()(index % n_, k) * b_.input()(k, index / n_);
      CheckNear(c_.Read(index), sum, kTolerance<T> * sum);
    }
  }

 private:
  Processor* processor_;
  int n_;
  Array<T> a_, b_, c_;
  typename Routines<T>::Call call_;
};

template <class T>
class Backslash final : public Trial {
 public:
  static constexpr const char* kName = kBackslash;
  static constexpr double kMemoryFactor = 1.5;
  static constexpr double kMaxElements = 1e8;
  static double Operations(double elements) {
    return std::round(elements * (2 * std::sqrt(elements) / 3 + 1.5));
  }

  Backslash(Processor* processor, std::int64_t elements)
      : processor_(processor),
        a_(processor,
           {Kind::kUniform, Side(elements), /*seed=*/1, /*diagonal=*/100},
           Side(elements)),
        x_(processor, {Kind::kUniform, Side(elements), /*seed=*/2}),
        call_(processor->routines<T>().PlanBackslash(Side(elements), a_.data(),
                                                     x_.data())) {}

  double Run() override {
    a_.Reset();
    x_.Reset();
    return TimeCall(processor_, call_);
  }

  void Check() override {
    CheckSolution(a_.input(), x_, x_.input(), kTolerance<T>);
  }

 private:
  Processor* processor_;
  Array<T> a_, x_;
  typename Routines<T>::Call call_;
};

// The input is a chirp, whose transform Gauss's sum gives in closed form:
// X[k] = sqrt(n) exp(i pi / 4) exp(-i pi (k - 1)^2 / n).
template <class T>
class Fft final : public Trial {
 public:
  static constexpr const char* kName = kFft;
  static constexpr double kMemoryFactor = 10;
  static constexpr double kMaxElements = 0x1p30;
  static double Operations(double n) { return 5 * n * std::log2(n); }

  Fft(Processor* processor, std::int64_t n)
      : processor_(processor),
        n_(n),
        in_(processor, {Kind::kChirp, 2, static_cast<std::uint64_t>(n)}, n),
        out_(processor, 2 * n),
        call_(processor->routines<T>().PlanFft(n, in_.data(), out_.data())) {}

  double Run() override { return TimeCall(processor_, call_); }

  void Check() override {
    const double magnitude = std::sqrt(n_);
    for (const std::int64_t k : IndicesToCheck(n_)) {
      const std::complex<double> expected =
          std::polar(magnitude, M_PI / 4 - Input::Angle((k - 1) * (k - 1), n_));
      const std::vector<T> value = out_.Read(2 * k, 2);
      CheckNear(value[0], expected.real(), kTolerance<T> * magnitude);
      CheckNear(value[1], expected.imag(), kTolerance<T> * magnitude);
    }
  }

 private:
  Processor* processor_;
  std::int64_t n_;
  Array<T> in_, out_;
  typename Routines<T>::Call call_;
};

template <template <class> class Operation, class T>
Task MakeGpuBenchTask(Processor* processor) {
  constexpr double kFewestElements = 1 << 10;
  const double bytes_per_element =
      Operation<T>::kMemoryFactor * sizeof(T) * (processor->is_host() ? 2 : 1);
  std::vector<Step> steps;
  for (double n = kFewestElements; n <= Operation<T>::kMaxElements; n *= 4) {
    steps.push_back({static_cast<std::int64_t>(n), Operation<T>::Operations(n),
                     n * bytes_per_element});
  }
  return MakeTask(processor, {Operation<T>::kName, kDataTypeOf<T>}, steps,
                  [processor](std::int64_t elements) {
                    return std::make_unique<Operation<T>>(processor, elements);
                  });
}

}  // namespace

std::vector<Task> GpuBenchTasks(Processor* processor) {
  return {MakeGpuBenchTask<MTimes, double>(processor),
          MakeGpuBenchTask<Backslash, double>(processor),
          MakeGpuBenchTask<Fft, double>(processor),
          MakeGpuBenchTask<MTimes, float>(processor),
          MakeGpuBenchTask<Backslash, float>(processor),
          MakeGpuBenchTask<Fft, float>(processor)};
}

}  // namespace ceres_gpu::device_bench
