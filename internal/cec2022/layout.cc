#include "cec2022/layout.h"

#include <array>
#include <cmath>
#include <stdexcept>
#include <string>
#include <vector>

#include "cec2022/report_errors.h"

namespace ceres_gpu::cec2022 {
namespace {

// The factor that maps [-100, 100] to a basic function's customary domain.
double ScaleOf(Basic basic) {
  switch (basic) {
    case Basic::kRosenbrock:
      return 0.02048;
    case Basic::kRastrigin:
      return 0.0512;
    case Basic::kHgBat:
    case Basic::kHappyCat:
    case Basic::kKatsuura:
    case Basic::kGrieRosen:
      return 0.05;
    case Basic::kGriewank:
      return 6;
    case Basic::kSchwefel:
      return 10;
    default:
      return 1;
  }
}

Part MakePart(Basic basic, int first, int length) {
  return {basic, first,          length,
          first, ScaleOf(basic), 10 / std::pow(length, 1.2)};
}

enum Rotation : bool { kUnrotated = false, kRotated = true };

struct ComponentRow {
  Basic basic;
  Rotation rotation = kRotated;
  double sigma = 1;
  double lambda = 1;
  double bias = 0;
};

Layout FromComponents(int dimension, const std::vector<ComponentRow>& rows) {
  Layout layout;
  for (const ComponentRow& row : rows) {
    const int k = layout.num_components++;
    layout.parts[k] = MakePart(row.basic, 0, dimension);
    layout.components[k] = {
        k,          1,        row.rotation ? layout.num_matrices++ : -1,
        row.lambda, row.bias, 1 / (2 * dimension * row.sigma * row.sigma)};
  }
  return layout;
}

struct BlockRow {
  Basic basic;
  double share;
};

// Each block takes its share of the dimension, rounded up; the last block takes
// what is left, which may be nothing.
Layout FromBlocks(int dimension, const std::vector<BlockRow>& rows) {
  Layout layout = FromComponents(dimension, {{rows.front().basic}});
  const int count = static_cast<int>(rows.size());
  layout.components[0].num_parts = count;
  int first = 0;
  for (int k = 0; k < count; ++k) {
    const int length =
        k + 1 < count ? static_cast<int>(std::ceil(rows[k].share * dimension))
                      : dimension - first;
    layout.parts[k] = MakePart(rows[k].basic, first, length);
    first += length;
  }
  return layout;
}

Layout OfficialLayout(int function, int dimension) {
  using B = Basic;
  switch (function) {
    case 1:
      return FromComponents(dimension, {{B::kZakharov}});
    case 2:
      return FromComponents(dimension, {{B::kRosenbrock}});
    case 3:
      return FromComponents(dimension, {{B::kSchafferF7, kUnrotated}});
    case 4:
      return FromComponents(dimension, {{B::kRastrigin}});
    case 5:
      return FromComponents(dimension, {{B::kLevy}});
    case 6:
      return FromBlocks(
          dimension,
          {{B::kBentCigar, 0.4}, {B::kHgBat, 0.4}, {B::kRastrigin, 0.2}});
    case 7: {
      Layout layout = FromBlocks(dimension, {{B::kHgBat, 0.1},
                                             {B::kKatsuura, 0.2},
                                             {B::kAckley, 0.2},
                                             {B::kRastrigin, 0.2},
                                             {B::kSchwefel, 0.1},
                                             {B::kSchafferF7, 0.2}});
      // The organisers' program hands the last function the first entries.
      layout.parts[5].source = 0;
      return layout;
    }
    case 8:
      return FromBlocks(dimension, {{B::kKatsuura, 0.3},
                                    {B::kHappyCat, 0.2},
                                    {B::kGrieRosen, 0.2},
                                    {B::kSchwefel, 0.1},
                                    {B::kAckley, 0.2}});
    case 9:
      return FromComponents(dimension,
                            {{B::kRosenbrock, kRotated, 10, 1, 0},
                             {B::kElliptic, kRotated, 20, 1e-6, 200},
                             {B::kBentCigar, kRotated, 30, 1e-26, 300},
                             {B::kDiscus, kRotated, 40, 1e-6, 100},
                             {B::kElliptic, kUnrotated, 50, 1e-6, 400}});
    case 10:
      return FromComponents(dimension, {{B::kSchwefel, kUnrotated, 20, 1, 0},
                                        {B::kRastrigin, kRotated, 10, 1, 200},
                                        {B::kHgBat, kRotated, 10, 1, 100}});
    case 11:
      return FromComponents(dimension,
                            {{B::kSchafferF6, kRotated, 20, 5e-4, 0},
                             {B::kSchwefel, kRotated, 20, 1, 200},
                             {B::kGriewank, kRotated, 30, 10, 300},
                             {B::kRosenbrock, kRotated, 30, 1, 400},
                             {B::kRastrigin, kRotated, 20, 10, 200}});
    default:
      return FromComponents(dimension,
                            {{B::kHgBat, kRotated, 10, 10, 0},
                             {B::kRastrigin, kRotated, 20, 10, 300},
                             {B::kSchwefel, kRotated, 30, 2.5, 500},
                             {B::kBentCigar, kRotated, 40, 1e-26, 100},
                             {B::kElliptic, kRotated, 50, 1e-6, 400},
                             {B::kSchafferF6, kRotated, 60, 5e-4, 200}});
  }
}

Layout GpuBenchmarksLayout(int function, int dimension) {
  if (function == 3) return FromComponents(dimension, {{Basic::kSchafferF7}});
  Layout layout = OfficialLayout(function, dimension);
  if (function == 4) {
    // That library holds the scale in a float, which places the steps.
    layout.step_scale = static_cast<float>(layout.parts[0].scale);
    layout.parts[0].scale = 1;
  }
  if (function == 5) layout.parts[0].basic = Basic::kLevyAtOne;
  if (function == 7) layout.parts[5].source = layout.parts[5].first;
  return layout;
}

// Whether every part is long enough. Only a hybrid's last one may not be.
bool PartsFit(const Layout& layout) {
  const Part& last = layout.parts[layout.components[0].num_parts - 1];
  return last.length >= (last.basic == Basic::kSchafferF7 ? 2 : 1);
}

}  // namespace

Layout MakeLayout(int function, int dimension, Definition definition) {
  if (function < 1 || function > kNumFunctions) {
    throw std::invalid_argument("There is no function " +
                                std::to_string(function) +
                                ": the suite has functions 1 to 12.");
  }
  const std::string invalid = "Invalid dimension " + std::to_string(dimension) +
                              " for F" + std::to_string(function) + ": ";
  if (dimension < 2 || dimension > kMaxDimension) {
    throw std::invalid_argument(invalid + "it must be from 2 to " +
                                std::to_string(kMaxDimension) + ".");
  }
  Layout layout = definition == Definition::kOfficial
                      ? OfficialLayout(function, dimension)
                      : GpuBenchmarksLayout(function, dimension);
  if (!PartsFit(layout)) {
    int valid = dimension;
    while (!PartsFit(OfficialLayout(function, valid))) ++valid;
    throw std::invalid_argument(
        invalid + "it leaves too little for this hybrid's last block. The " +
        "next valid dimension is " + std::to_string(valid) + ".");
  }
  layout.dimension = dimension;
  layout.optimum = Optimum(function);
  return layout;
}

bool IsDefined(int function, int dimension, std::string* error) {
  return ReportErrors(
      error, [&] { MakeLayout(function, dimension, Definition::kOfficial); });
}

double Optimum(int function) {
  constexpr std::array<double, kNumFunctions> kOptima = {
      300, 400, 600, 800, 900, 1800, 2000, 2200, 2300, 2400, 2600, 2700};
  return function >= 1 && function <= kNumFunctions ? kOptima[function - 1]
                                                    : std::nan("");
}

}  // namespace ceres_gpu::cec2022
