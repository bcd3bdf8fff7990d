#include "cec2022/plan.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <stdexcept>

namespace ceres_gpu::cec2022 {
namespace {

double Coefficient(const Part& part, int i) {
  switch (part.basic) {
    case Basic::kZakharov:
      return 0.5 * (i + 1);
    case Basic::kBentCigar:
      return i == 0 ? 1 : 1e6;
    case Basic::kDiscus:
      return i == 0 ? 1e6 : 1;
    case Basic::kElliptic:
      return std::pow(10, 6.0 * i / (part.length - 1));
    case Basic::kKatsuura:
      return i + 1;
    case Basic::kGriewank:
      return 1 / (2 * M_PI * std::sqrt(i + 1));
    default:
      return 0;
  }
}

void CheckNumbers(const std::vector<double>& numbers, std::size_t needed,
                  const std::string& name) {
  if (numbers.size() < needed) {
    throw std::invalid_argument(name + " holds " +
                                std::to_string(numbers.size()) + " numbers; " +
                                std::to_string(needed) + " are needed.");
  }
  if (!std::all_of(numbers.begin(), numbers.end(),
                   [](double number) { return std::isfinite(number); })) {
    throw std::invalid_argument(name + " holds a number that is not finite.");
  }
}

}  // namespace

void CheckShuffle(const std::vector<int>& shuffle, int dimension,
                  const std::string& origin) {
  const auto reject = [&](const std::string& cause) {
    throw std::invalid_argument(origin +
                                ": the shuffle is not a permutation of 1.." +
                                std::to_string(dimension) + ": " + cause + ".");
  };
  if (shuffle.size() != static_cast<std::size_t>(dimension)) {
    reject("it has " + std::to_string(shuffle.size()) + " entries");
  }
  std::vector<bool> seen(dimension);
  for (const int index : shuffle) {
    if (index < 1 || index > dimension) {
      reject("it holds " + std::to_string(index));
    }
    if (seen[index - 1]) reject("it holds " + std::to_string(index) + " twice");
    seen[index - 1] = true;
  }
}

template <typename T>
Plan<T>::Plan(const Instance& instance)
    : layout(MakeLayout(instance.function, instance.dimension,
                        instance.definition)) {
  const std::size_t dimension = layout.dimension;
  const std::size_t num_rows = layout.num_components * dimension;
  const bool hybrid = IsHybrid(instance.function);
  CheckNumbers(instance.shifts, num_rows, "Instance::shifts");
  CheckNumbers(instance.matrices, num_rows * dimension, "Instance::matrices");
  if (hybrid) {
    CheckShuffle(instance.shuffle, layout.dimension, "Instance::shuffle");
  }

  shifts.assign(instance.shifts.data(), instance.shifts.data() + num_rows);
  coefficients.reserve(num_rows);
  matrices.reserve(layout.num_matrices * dimension * dimension);
  for (int k = 0; k < layout.num_components; ++k) {
    const Component& component = layout.components[k];
    for (int p = 0; p < component.num_parts; ++p) {
      const Part& part = layout.parts[component.first_part + p];
      for (int i = 0; i < part.length; ++i) {
        coefficients.push_back(static_cast<T>(Coefficient(part, i)));
        if (component.matrix < 0) continue;
        const int row = hybrid ? instance.shuffle[part.source + i] - 1 : i;
        const double* entries =
            &instance.matrices[(k * dimension + row) * dimension];
        for (std::size_t j = 0; j < dimension; ++j) {
          matrices.push_back(static_cast<T>(part.scale * entries[j]));
        }
      }
    }
  }
}

template struct Plan<float>;
template struct Plan<double>;

}  // namespace ceres_gpu::cec2022
