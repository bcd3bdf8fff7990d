// The CEC 2022 functions, on a population in the processor's own memory.

#include <stdexcept>
#include <string>

#include "ceres_gpu/cec2022.h"
#include "device_bench/catalog.h"
#include "device_bench/checks.h"
#include "device_bench/tasks.h"

namespace ceres_gpu::device_bench {
namespace {

// The largest of the competition.
constexpr int kDimension = 20;

template <class T>
std::unique_ptr<cec2022::Evaluator<T>> MakeEvaluator(
    const cec2022::Instance& instance,
    const cec2022::EvaluatorOptions& options) {
  std::string error;
  auto evaluator = cec2022::Evaluator<T>::Create(instance, options, &error);
  if (evaluator == nullptr) throw std::runtime_error(error);
  return evaluator;
}

template <class T>
void Evaluate(const cec2022::Evaluator<T>& evaluator, const T* points,
              std::int64_t num_points, T* values,
              CUstream_st* stream = nullptr) {
  std::string error;
  if (!evaluator.Evaluate(points, num_points, values, &error, stream))
    throw std::runtime_error(error);
}

// The first point is the minimiser, whose value is published. The others are
// random, and are compared with the CPU's values in double, one at a time.
template <class T>
class Cec final : public Trial {
 public:
  Cec(Processor* processor, int function, std::int64_t num_points)
      : processor_(processor),
        function_(function),
        num_points_(num_points),
        points_(processor, {Input::Kind::kSearchSpace, kDimension}, num_points),
        values_(processor, num_points) {
    cec2022::Instance instance;
    std::string error;
    if (!cec2022::MakeSeededInstance(function, kDimension, /*seed=*/1,
                                     &instance, &error))
      throw std::runtime_error(error);
    evaluator_ = MakeEvaluator<T>(
        instance, {processor->is_host() ? cec2022::Processor::kCpu
                                        : cec2022::Processor::kCuda,
                   processor->facts().device});
    reference_ = MakeEvaluator<double>(instance, {cec2022::Processor::kCpu});
    const std::vector<T> minimiser(instance.shifts.begin(),
                                   instance.shifts.begin() + kDimension);
    processor->Copy(points_.data(), minimiser.data(), sizeof(T) * kDimension);
  }

  double Run() override {
    return TimeCall(processor_, [&] {
      Evaluate(*evaluator_, points_.data(), num_points_, values_.data(),
               processor_->stream());
    });
  }

  void Check() override {
    // Single precision has to resolve sines of arguments in the thousands.
    constexpr double kTolerance =
        kDataTypeOf<T> == DataType::kSingle ? 1e-3 : 1e-9;
    for (const std::int64_t index : IndicesToCheck(num_points_)) {
      double expected = cec2022::Optimum(function_);
      if (index > 0) {
        const std::vector<T> point =
            points_.Read(kDimension * index, kDimension);
        Evaluate(*reference_,
                 std::vector<double>(point.begin(), point.end()).data(), 1,
                 &expected);
      }
      CheckNear(values_.Read(index), expected, kTolerance * expected);
    }
  }

 private:
  Processor* processor_;
  int function_;
  std::int64_t num_points_;
  Array<T> points_, values_;
  std::unique_ptr<cec2022::Evaluator<T>> evaluator_;
  std::unique_ptr<cec2022::Evaluator<double>> reference_;
};

template <class T>
void AddCecTasks(Processor* processor, std::vector<Task>* tasks) {
  constexpr std::int64_t kFewestPoints = 1 << 6;
  constexpr std::int64_t kMostPoints = 1 << 22;
  std::vector<Step> steps;
  for (std::int64_t points = kFewestPoints; points <= kMostPoints;
       points *= 4) {
    const auto work = static_cast<double>(points);
    steps.push_back({points, work, work * (kDimension + 1) * sizeof(T)});
  }
  for (int function = 1; function <= cec2022::kNumFunctions; ++function) {
    const std::string name = kCec + (" F" + std::to_string(function));
    tasks->push_back(
        MakeTask(processor, {name, kDataTypeOf<T>, {}, Unit::kEvaluation},
                 steps, [=](std::int64_t points) {
                   return std::make_unique<Cec<T>>(processor, function, points);
                 }));
    // The suite as a whole counts as one task.
    tasks->back().share = 1.0 / cec2022::kNumFunctions;
  }
}

}  // namespace

std::vector<Task> CecTasks(Processor* processor) {
  std::vector<Task> tasks;
  AddCecTasks<double>(processor, &tasks);
  AddCecTasks<float>(processor, &tasks);
  return tasks;
}

}  // namespace ceres_gpu::device_bench
