// DenseCholesky as a Levenberg-Marquardt step calls it. Mixed precision is
// credited with the operations of double, so that their rates compare as times.

#include <new>
#include <stdexcept>

#include "ceres_gpu/dense_cholesky.h"
#include "device_bench/catalog.h"
#include "device_bench/checks.h"
#include "device_bench/tasks.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::device_bench {
namespace {

// Damping of n / kRadius gives a condition number of about 0.7 kRadius. Real
// reduced camera systems have that in their first steps.
constexpr double kRadius = 1e5;

// Backward errors. Refinement that stops early, as a step's does, reaches the
// second, and an unrefined solve does not.
constexpr double kDoubleTolerance = 1e-12;
constexpr double kMixedTolerance = 1e-9;

class Cholesky final : public Trial {
 public:
  Cholesky(Processor* processor, const DenseCholesky::Options& options,
           std::int64_t n)
      : processor_(processor),
        tolerance_(options.use_mixed_precision_solves ? kMixedTolerance
                                                      : kDoubleTolerance),
        a_(processor, {Input::Kind::kTent, n, /*seed=*/0, n / kRadius}, n),
        b_(processor, {Input::Kind::kUniform, n}),
        x_(processor, n) {
    std::string error;
    cholesky_ = DenseCholesky::Create(options, &error);
    if (cholesky_ == nullptr) throw std::runtime_error(error);
  }

  double Run() override {
    const std::int64_t n = a_.input().rows;
    DenseCholesky::Result result;
    const double seconds = TimeCall(processor_, [&] {
      result = cholesky_->FactorAndSolve(
          {a_.data(), n, n},
          {DenseCholesky::StoppingRule::kModelGain, 1 / a_.input().diagonal},
          b_.data(), x_.data());
    });
    if (result.status == DenseCholesky::Status::kOutOfMemory)
      throw std::bad_alloc();
    if (!result.ok()) throw std::runtime_error(result.message);
    return seconds;
  }

  void Check() override {
    CheckSolution(a_.input(), x_, b_.input(), tolerance_);
  }

 private:
  Processor* processor_;
  double tolerance_;
  Array<double> a_, b_, x_;
  std::unique_ptr<DenseCholesky> cholesky_;
};

}  // namespace

std::vector<Task> CholeskyTasks(Processor* processor) {
  // The matrix, its factor, and some room to spare.
  constexpr double kCopies = 2.25;
  std::vector<Step> steps;
  for (std::int64_t cameras = kFewestCameras; cameras <= kMostCameras;
       cameras *= 2) {
    const auto n = static_cast<double>(kUnknownsPerCamera * cameras);
    steps.push_back(
        {cameras, n * n * (n / 3 + 2), kCopies * sizeof(double) * n * n});
  }

  std::vector<Task> tasks;
  for (const Library& library : LibrariesOf(*processor)) {
    for (const DataType data_type : {DataType::kDouble, DataType::kMixed}) {
      DenseCholesky::Options options;
      options.dense_linear_algebra_library_type = library.type;
      options.use_mixed_precision_solves = data_type == DataType::kMixed;
      options.num_threads = internal::HardwareThreads();
      options.device = processor->facts().device;
      options.stream = processor->stream();
      tasks.push_back(MakeTask(
          processor, {kCholesky, data_type, {}, Unit::kFlop, library.name},
          steps, [=](std::int64_t cameras) {
            return std::make_unique<Cholesky>(processor, options,
                                              kUnknownsPerCamera * cameras);
          }));
    }
  }
  return tasks;
}

}  // namespace ceres_gpu::device_bench
