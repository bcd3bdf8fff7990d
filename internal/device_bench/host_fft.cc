#include "device_bench/host_fft.h"

#include <algorithm>
#include <complex>
#include <memory>
#include <vector>

#include "device_bench/inputs.h"
#include "kissfft/kissfft.hh"
#include "platform/memory.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::device_bench {
namespace {

template <class T>
class HostFft {
 public:
  using Complex = std::complex<T>;

  explicit HostFft(std::int64_t n)
      : side_(std::llround(std::sqrt(n))),
        log2_side_(std::ilogb(side_)),
        num_threads_(static_cast<int>(std::clamp<std::int64_t>(
            n / kValuesPerThread, 1, internal::HardwareThreads()))),
        fft_(side_, /*inverse=*/false),
        middle_(internal::HostMemory(), n),
        scratch_(2 * kColumns * side_ * num_threads_) {
    for (std::int64_t i = 0; i < side_; ++i) {
      fine_.emplace_back(std::polar(1.0, -Input::Angle(2 * i, n)));
      coarse_.emplace_back(std::polar(1.0, -Input::Angle(2 * i, side_)));
    }
  }

  void Transform(const Complex* in, Complex* out) {
    TransformColumns(in, [&](std::int64_t first, const Complex* columns) {
      for (std::int64_t j1 = first; j1 < first + kColumns; ++j1) {
        for (std::int64_t k2 = 0; k2 < side_; ++k2) {
          const std::int64_t power = j1 * k2;
          middle_.data()[k2 + side_ * j1] = *columns++ *
                                            coarse_[power >> log2_side_] *
                                            fine_[power & (side_ - 1)];
        }
      }
    });
    TransformColumns(
        middle_.data(), [&](std::int64_t first, const Complex* columns) {
          for (std::int64_t k1 = 0; k1 < side_; ++k1)
            for (int c = 0; c < kColumns; ++c)
              out[first + c + side_ * k1] = columns[k1 + side_ * c];
        });
  }

 private:
  // Neighbouring columns share cache lines, so they are fetched together.
  static constexpr int kColumns = 8;
  // Fewer than this do not repay waking a thread.
  static constexpr std::int64_t kValuesPerThread = 8192;

  // Transforms the columns of a row-major square, and calls store(first column,
  // their transforms one after the other) for each group.
  template <class Store>
  void TransformColumns(const Complex* square, const Store& store) {
    internal::ParallelFor(
        num_threads_, side_ / kColumns, [&](std::int64_t group, int thread) {
          Complex* gathered = &scratch_[2 * kColumns * side_ * thread];
          Complex* transformed = gathered + kColumns * side_;
          for (std::int64_t row = 0; row < side_; ++row)
            for (int c = 0; c < kColumns; ++c)
              gathered[row + side_ * c] =
                  square[kColumns * group + c + side_ * row];
          for (int c = 0; c < kColumns; ++c)
            fft_.transform(gathered + side_ * c, transformed + side_ * c);
          store(kColumns * group, transformed);
        });
  }

  std::int64_t side_;
  int log2_side_;
  int num_threads_;
  // Threads can share it at a power of two, which needs no scratch.
  const kissfft<T> fft_;
  // w_n^p = coarse_[p / m] fine_[p % m].
  std::vector<Complex> coarse_;
  std::vector<Complex> fine_;
  internal::Buffer<Complex> middle_;
  std::vector<Complex> scratch_;
};

}  // namespace

template <class T>
std::function<void()> PlanHostFft(std::int64_t n, const T* in, T* out) {
  return [=, fft = std::make_shared<HostFft<T>>(n)] {
    fft->Transform(reinterpret_cast<const std::complex<T>*>(in),
                   reinterpret_cast<std::complex<T>*>(out));
  };
}

template std::function<void()> PlanHostFft(std::int64_t, const float*, float*);
template std::function<void()> PlanHostFft(std::int64_t, const double*,
                                           double*);

}  // namespace ceres_gpu::device_bench
