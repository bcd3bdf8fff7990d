// Arrays on a processor, and how the host checks them.
//
// A full check would cost as much as the task. So the host recomputes, in
// double and from the inputs' formulas, a spread of the outputs.

#ifndef CERES_GPU_INTERNAL_DEVICE_BENCH_CHECKS_H_
#define CERES_GPU_INTERNAL_DEVICE_BENCH_CHECKS_H_

#include <cmath>
#include <cstdint>
#include <sstream>
#include <stdexcept>
#include <vector>

#include "device_bench/processor.h"
#include "platform/stopwatch.h"

namespace ceres_gpu::device_bench {

template <class T>
class Array {
 public:
  Array(Processor* processor, const Input& input, std::int64_t columns = 1)
      : processor_(processor),
        input_(input),
        values_(processor->memory(), input.rows * columns) {
    Reset();
  }

  // An output, all NaN.
  Array(Processor* processor, std::int64_t size)
      : Array(processor, Input{Input::Kind::kNotANumber, size}) {}

  // Brings back the first contents.
  void Reset() {
    processor_->routines<T>().Fill(input_, values_.size(), data());
  }

  const Input& input() const { return input_; }
  T* data() { return values_.data(); }

  std::vector<T> Read(std::int64_t first, std::int64_t count) const {
    std::vector<T> values(count);
    processor_->Copy(values.data(), values_.data() + first, count * sizeof(T));
    return values;
  }
  T Read(std::int64_t index) const { return Read(index, 1)[0]; }

 private:
  Processor* processor_;
  Input input_;
  internal::Buffer<T> values_;
};

// The wall-clock seconds of `call` and all that it queues, and of nothing else.
template <class Call>
double TimeCall(Processor* processor, const Call& call) {
  processor->Synchronize();
  const internal::Stopwatch stopwatch;
  call();
  processor->Synchronize();
  return stopwatch.Seconds();
}

// The first and last of `size` indices, and random ones between.
inline std::vector<std::int64_t> IndicesToCheck(std::int64_t size) {
  constexpr int kCount = 64;
  std::vector<std::int64_t> indices = {0, size - 1};
  // Two draws, as one has too few bits to reach every index.
  const Input random{Input::Kind::kUniform, kCount, /*seed=*/99};
  for (int i = 2; i < kCount; ++i) {
    indices.push_back(static_cast<std::int64_t>(
        (random(i, 0) + 0x1p-24 * random(i, 1)) * static_cast<double>(size)));
  }
  return indices;
}

// Throws unless the two are within `tolerance`, which must be finite.
inline void CheckNear(double value, double expected, double tolerance) {
  if (std::abs(value - expected) <= tolerance && std::isfinite(tolerance))
    return;
  std::ostringstream message;
  message.precision(15);
  message << "wrong result: " << value << " instead of " << expected;
  throw std::runtime_error(message.str());
}

// Checks rows of a x = b, to a componentwise backward error of `tolerance`.
template <class T>
void CheckSolution(const Input& a, const Array<T>& solution, const Input& b,
                   double tolerance) {
  const std::vector<T> x = solution.Read(0, a.rows);
  for (const std::int64_t i : IndicesToCheck(a.rows)) {
    double sum = 0;
    double scale = std::abs(b(i));
    for (std::int64_t j = 0; j < a.rows; ++j) {
      const double term = a(i, j) * x[j];
      sum += term;
      scale += std::abs(term);
    }
    CheckNear(sum, b(i), tolerance * scale);
  }
}

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_INTERNAL_DEVICE_BENCH_CHECKS_H_
