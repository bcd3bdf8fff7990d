// cec2022 evaluate: one value for each point of a text file.

#include <cmath>
#include <cstdio>
#include <limits>
#include <stdexcept>

#include "cec2022/commands.h"
#include "cec2022/suite_flags.h"
#include "common/command_line.h"
#include "common/progress.h"
#include "gflags/gflags.h"
#include "platform/format.h"

DEFINE_string(input, "-",
              "The points, one to a line, with blanks, tabs or commas between "
              "the numbers. - is standard input.");

namespace ceres_gpu::examples {
namespace {

template <typename T>
void Evaluate(int function) {
  const auto evaluator = EvaluatorFromFlags<T>(function, ProcessorFromFlags());
  std::vector<double> numbers;
  std::string error;
  Require(cec2022::ReadPoints(FLAGS_input, FLAGS_dimension, &numbers, &error),
          error);
  Require(!numbers.empty(), "The input holds no points.");
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (std::abs(numbers[i]) <= std::numeric_limits<T>::max()) continue;
    throw std::runtime_error(internal::Format(
        "Point %zu holds %g, which is too large for --precision=float.",
        i / FLAGS_dimension + 1, numbers[i]));
  }
  const std::vector<T> points(numbers.begin(), numbers.end());
  std::vector<T> values(points.size() / FLAGS_dimension);
  {
    const Progress progress("Evaluating");
    Require(evaluator->Evaluate(points.data(), values.size(), values.data(),
                                &error),
            error);
  }
  for (const T value : values) std::printf("%.17g\n", value);
}

}  // namespace

void RunEvaluate() {
  Require(FlagIsGiven("function") && FlagIsGiven("dimension"),
          "evaluate needs --function and --dimension.");
  const std::vector<int> functions = FunctionsFromFlags();
  Require(functions.size() == 1, "evaluate takes one --function.");
  UsesFloat() ? Evaluate<float>(functions[0]) : Evaluate<double>(functions[0]);
}

}  // namespace ceres_gpu::examples
