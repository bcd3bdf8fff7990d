// The 27 nonlinear regression problems of NIST's Statistical Reference
// Datasets, judged by how many of their certified digits a solver reaches.

#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

#include "ceres_gpu/dual_math.h"
#include "parity/comparison.h"
#include "parity/small_problems.h"
#include "support/test_support.h"

namespace ceres_gpu::test {
namespace {

constexpr int kMaxParameters = 9;
constexpr double kCertifiedDigits = 11;

// b[0] is the files' b1. Only Nelson has a second predictor, z.
using D = Dual<kMaxParameters>;
using Model = D (*)(const D* b, double x, double z);

D Polynomial(const D* b, int count, double x) {
  D sum;
  for (int i = count - 1; i >= 0; --i) sum = sum * x + b[i];
  return sum;
}
D Rational(const D* b, int degree, double x) {
  return Polynomial(b, degree + 1, x) /
         (1.0 + x * Polynomial(b + degree + 1, degree, x));
}
D Decay(const D* b, double x) { return b[0] * exp(-b[1] * x); }
D Bell(const D* b, double x) { return b[0] * exp(-norm((x - b[1]) / b[2])); }
D Wave(const D& period, const D* b, double x) {
  const D angle = 2 * M_PI * x / period;
  return b[0] * cos(angle) + b[1] * sin(angle);
}

const std::map<std::string, Model>& Models() {
#define MODEL(y) \
  [](const D* b, double x, [[maybe_unused]] double z) { return y; }
  const Model chwirut = MODEL(exp(-b[0] * x) / (b[1] + b[2] * x));
  const Model gauss = MODEL(Decay(b, x) + Bell(b + 2, x) + Bell(b + 5, x));
  const Model lanczos = MODEL(Decay(b, x) + Decay(b + 2, x) + Decay(b + 4, x));
  const Model saturation = MODEL(b[0] - Decay(b, x));
  static const std::map<std::string, Model> models = {
      {"Bennett5", MODEL(b[0] * pow(b[1] + x, -1.0 / b[2]))},
      {"BoxBOD", saturation},
      {"Chwirut1", chwirut},
      {"Chwirut2", chwirut},
      {"DanWood", MODEL(b[0] * pow(x, b[1]))},
      {"ENSO", MODEL(b[0] + Wave(D(12), b + 1, x) + Wave(b[3], b + 4, x) +
                     Wave(b[6], b + 7, x))},
      {"Eckerle4", MODEL(b[0] / b[1] * exp(-0.5 * norm((x - b[2]) / b[1])))},
      {"Gauss1", gauss},
      {"Gauss2", gauss},
      {"Gauss3", gauss},
      {"Hahn1", MODEL(Rational(b, 3, x))},
      {"Kirby2", MODEL(Rational(b, 2, x))},
      {"Lanczos1", lanczos},
      {"Lanczos2", lanczos},
      {"Lanczos3", lanczos},
      {"MGH09", MODEL(b[0] * (x * x + x * b[1]) / (x * x + x * b[2] + b[3]))},
      {"MGH10", MODEL(b[0] * exp(b[1] / (x + b[2])))},
      {"MGH17", MODEL(b[0] + b[1] * exp(-x * b[3]) + b[2] * exp(-x * b[4]))},
      {"Misra1a", saturation},
      {"Misra1b", MODEL(b[0] * (1.0 - pow(1.0 + 0.5 * x * b[1], -2.0)))},
      {"Misra1c", MODEL(b[0] * (1.0 - pow(1.0 + 2 * x * b[1], -0.5)))},
      {"Misra1d", MODEL(b[0] * b[1] * x / (1.0 + b[1] * x))},
      {"Nelson", MODEL(b[0] - b[1] * x * exp(-b[2] * z))},
      {"Rat42", MODEL(b[0] / (1.0 + exp(b[1] - b[2] * x)))},
      {"Rat43", MODEL(b[0] / pow(1.0 + exp(b[1] - b[2] * x), 1.0 / b[3]))},
      {"Roszman1", MODEL(b[0] - b[1] * x - atan(b[2] / (x - b[3])) / M_PI)},
      {"Thurber", MODEL(Rational(b, 3, x))}};
#undef MODEL
  return models;
}

struct DataSet {
  struct Row {
    double y, x, z;
  };
  std::vector<double> starts[2];
  std::vector<double> certified;
  std::vector<Row> rows;
};

// In every file the parameters start at line 41, and the data at line 61.
DataSet Read(const std::string& name) {
  DataSet data;
  std::ifstream file(DataPath("data/nist/" + name + ".dat"));
  std::string line;
  for (int number = 1; std::getline(file, line); ++number) {
    std::istringstream fields(line);
    std::string label, equals;
    double first = 0, second = 0, third = 0;
    if (number >= 61 && fields >> first >> second) {
      fields >> third;
      data.rows.push_back(
          {name == "Nelson" ? std::log(first) : first, second, third});
    } else if (number >= 41 &&
               fields >> label >> equals >> first >> second >> third) {
      data.starts[0].push_back(first);
      data.starts[1].push_back(second);
      data.certified.push_back(third);
    }
  }
  return data;
}

// Two blocks, so that one is eliminated and the other is in the reduced system.
void AddRegression(Scene& scene, const DataSet& data, Model model, int start) {
  const std::vector<double>& b = data.starts[start];
  const int size = static_cast<int>(b.size());
  const std::vector<double*> blocks = {
      scene.AddBlock({b[0]}), scene.AddBlock({b.begin() + 1, b.end()})};
  for (const DataSet::Row& row : data.rows) {
    const auto residual = [=](const double* const* p, double* r, double** J) {
      D values[kMaxParameters] = {D(*p[0], 0)};
      for (int i = 1; i < size; ++i) values[i] = D(p[1][i - 1], i);
      const D y = model(values, row.x, row.z);
      *r = y.a - row.y;
      if (J == nullptr) return true;
      *J[0] = y.derivative(0);
      for (int i = 1; i < size; ++i) J[1][i - 1] = y.derivative(i);
      return true;
    };
    scene.problem.AddResidualBlock(new LambdaCost(1, {1, size - 1}, residual),
                                   nullptr, blocks);
  }
  scene.options.max_num_iterations = 2000;
  scene.options.function_tolerance = 1e-18;
  scene.options.gradient_tolerance = 1e-18;
  scene.options.parameter_tolerance = 1e-18;
}

// Of the worst parameter.
double Digits(const Scene& scene, const DataSet& data) {
  const std::vector<double> values = scene.Values();
  double digits = kCertifiedDigits;
  for (size_t i = 0; i < values.size(); ++i) {
    digits = std::min(digits,
                      -std::log10(std::abs(values[i] / data.certified[i] - 1)));
  }
  return std::max(digits, 0.0);
}

BACKEND_TEST_SUITE(Nist);

// A cost fixes its minimum to about half of a double's digits. Beyond that,
// rounding decides which step is the last, so single runs are not compared.
TEST_P(Nist, ReachesAsManyCertifiedDigitsAsCeres) {
  SKIP_WITHOUT_DATA("data/nist/Thurber.dat");
  constexpr double kDecidedDigits = 6;
  double our_sum = 0, their_sum = 0;
  for (const auto& entry : Models()) {
    const DataSet data = Read(entry.first);
    for (int start : {0, 1}) {
      const ScenePair pair = SolveBoth(
          [&](Scene& s) { AddRegression(s, data, entry.second, start); });
      const double ours = Digits(*pair.ours, data);
      const double theirs = Digits(*pair.ceres, data);
      EXPECT_GE(ours, std::min(theirs - 0.5, kDecidedDigits))
          << entry.first << " from start " << start + 1;
      EXPECT_EQ(pair.ours->summary.backend, GetParam().backend());
      our_sum += ours;
      their_sum += theirs;
    }
  }
  const double num_runs = 2.0 * Models().size();
  RecordProperty("digits", std::to_string(our_sum / num_runs));
  RecordProperty("digits_of_ceres", std::to_string(their_sum / num_runs));
  EXPECT_GT(our_sum / num_runs, 8.5);
  EXPECT_GT(our_sum / num_runs, their_sum / num_runs - 0.5);
}

}  // namespace
}  // namespace ceres_gpu::test
