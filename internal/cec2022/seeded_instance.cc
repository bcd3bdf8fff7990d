// Instances from a seed. The standard fixes the output of std::mt19937_64 and
// std::seed_seq but not of its distributions, so none of those is used.

#include <cmath>
#include <cstddef>
#include <numeric>
#include <random>
#include <stdexcept>
#include <utility>

#include "cec2022/layout.h"
#include "cec2022/report_errors.h"
#include "ceres_gpu/cec2022_instance.h"
#include "platform/memory.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::cec2022 {
namespace {

constexpr double kShiftBound = 80;

enum class Purpose { kShift, kMatrix, kShuffle };

class Random {
 public:
  Random(std::uint64_t seed, int function, Purpose purpose, int component) {
    std::seed_seq sequence{static_cast<int>(seed), static_cast<int>(seed >> 32),
                           function, static_cast<int>(purpose), component};
    engine_.seed(sequence);
  }

  // Uniform in [-1, 1).
  double Signed() { return std::ldexp(engine_() >> 11, -52) - 1; }

  void Shuffle(std::vector<int>* items) {
    for (std::size_t i = items->size(); i > 1; --i) {
      std::swap((*items)[i - 1], (*items)[engine_() % i]);
    }
  }

  // The cosine and sine of a uniform angle.
  std::pair<double, double> Direction() {
    for (;;) {
      const double x = Signed();
      const double y = Signed();
      const double radius = std::sqrt(x * x + y * y);
      if (radius > 0 && radius <= 1) return {x / radius, y / radius};
    }
  }

 private:
  std::mt19937_64 engine_;
};

// Turns a zero matrix into a random orthogonal one by Kac's walk: each round
// pairs the rows at random and turns each pair through a random angle. That is
// O(D^2 log D), where a QR factorisation is O(D^3).
void FillOrthogonal(std::size_t dimension, Random random, double* matrix) {
  // After r rounds the entries' fourth moment is within D (3/4)^r of a
  // uniformly drawn matrix's, so this many bring it within a few percent.
  const int num_rounds = 12 + static_cast<int>(2.5 * std::log2(dimension));
  for (std::size_t i = 0; i < dimension; ++i) matrix[i * dimension + i] = 1;
  std::vector<int> rows(dimension);
  std::iota(rows.begin(), rows.end(), 0);
  for (int round = 0; round < num_rounds; ++round) {
    random.Shuffle(&rows);
    for (std::size_t i = 0; i + 1 < dimension; i += 2) {
      const auto [cosine, sine] = random.Direction();
      double* first = matrix + rows[i] * dimension;
      double* second = matrix + rows[i + 1] * dimension;
      for (std::size_t j = 0; j < dimension; ++j) {
        const double turned = cosine * first[j] - sine * second[j];
        second[j] = sine * first[j] + cosine * second[j];
        first[j] = turned;
      }
    }
  }
}

Instance Generate(int function, int dimension, std::uint64_t seed) {
  const int num_components =
      MakeLayout(function, dimension, Definition::kOfficial).num_components;
  const std::int64_t matrix_size = std::int64_t{dimension} * dimension;
  const double bytes = 8.0 * num_components * static_cast<double>(matrix_size);
  if (bytes > static_cast<double>(internal::HostMemoryBytes())) {
    throw std::invalid_argument("The matrices need " +
                                internal::FormatBytes(bytes) +
                                ", which is more than the machine's memory.");
  }
  Instance instance;
  instance.function = function;
  instance.dimension = dimension;
  for (int k = 0; k < num_components; ++k) {
    Random random(seed, function, Purpose::kShift, k);
    for (int i = 0; i < dimension; ++i) {
      instance.shifts.push_back(kShiftBound * random.Signed());
    }
  }
  instance.matrices.resize(num_components * matrix_size);
  internal::ParallelFor(
      internal::HardwareThreads(), num_components, [&](std::int64_t k, int) {
        FillOrthogonal(dimension,
                       {seed, function, Purpose::kMatrix, static_cast<int>(k)},
                       &instance.matrices[k * matrix_size]);
      });
  if (IsHybrid(function)) {
    instance.shuffle.resize(dimension);
    std::iota(instance.shuffle.begin(), instance.shuffle.end(), 1);
    Random(seed, function, Purpose::kShuffle, 0).Shuffle(&instance.shuffle);
  }
  return instance;
}

}  // namespace

bool MakeSeededInstance(int function, int dimension, std::uint64_t seed,
                        Instance* instance, std::string* error) {
  return ReportErrors(error,
                      [&] { *instance = Generate(function, dimension, seed); });
}

}  // namespace ceres_gpu::cec2022
