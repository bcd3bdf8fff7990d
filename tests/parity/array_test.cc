// The array API beside ceres::Solve on the same problem.

#include <cmath>
#include <cstdint>
#include <string>

#include "ceres/loss_function.h"
#include "ceres/manifold.h"
#include "ceres_gpu/array_problem.h"
#include "parity/camera_models.h"
#include "parity/comparison.h"
#include "parity/small_problems.h"
#include "support/test_support.h"

#ifdef CERES_GPU_WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace ceres_gpu::test {
namespace {

constexpr int kNumImages = 6;
constexpr int kNumPoints = 50;
constexpr int kHeldPoint = 7;
constexpr double kMaxFocalLength = 502;

// COLMAP's shape with one shared camera, in arrays.
struct Bundle {
  explicit Bundle(int loss_kind = 0) : loss(MakeLoss(loss_kind)) {
    Scene random;
    for (int i = 0; i < kNumImages; ++i) {
      ceres::AngleAxisToQuaternion(random.Normals(3, 0.1).data(), &q[4 * i]);
    }
    t = random.Normals(3 * kNumImages, 0.7);
    x = random.Normals(3 * kNumPoints, 1.0);
    for (int p = 0; p < kNumPoints; ++p) x[3 * p + 2] += 8;
    // In order of image, not of point. The last point is never seen.
    for (int i = 0; i < kNumImages; ++i) {
      for (int p = 0; p + 1 < kNumPoints; ++p) {
        if ((i + p) % 3 == 0) continue;
        SplitPose view;
        double pixel[2];
        view(&q[4 * i], &t[3 * i], &x[3 * p], k.data(), pixel);
        for (int c : {0, 1}) view.observed[c] = pixel[c] + random.Normal(0.5);
        views.push_back(view);
        images.push_back(i);
        points.push_back(p);
      }
    }
    cameras.resize(views.size());
    for (double& value : x) value += random.Normal(0.01);
  }

  std::vector<double> Values() const {
    std::vector<double> values;
    for (const auto* array : {&q, &t, &x, &k}) {
      values.insert(values.end(), array->begin(), array->end());
    }
    return values;
  }

  std::vector<double> q = std::vector<double>(4 * kNumImages);
  std::vector<double> t, x;
  std::vector<double> k = {500, 20, -10, 0.05};
  std::vector<SplitPose> views;
  std::vector<std::int32_t> images, points, cameras;
  std::unique_ptr<ceres::LossFunction> loss;
  ceres::QuaternionManifold rotation;
  ceres::SubsetManifold held_centre{4, {1, 2}};
  bool bounded = false;
  bool constant_intrinsics = false;
};

// The ids that Describe gives to the arrays.
constexpr ArrayProblem::ParameterArrayId kRotations{0}, kTranslations{1},
    kPoints{2}, kIntrinsics{3};

// `place` gives the span through which the solver sees an array.
template <class Place>
ArrayProblem Describe(Bundle& b, Place place) {
  ArrayProblem problem;
  problem.AddParameterArray(place(b.q), 4);
  problem.AddParameterArray(place(b.t), 3);
  problem.AddParameterArray(place(b.x), 3);
  problem.AddParameterArray(place(b.k), 4);
  const auto for_reading = [&](auto& array) {
    const auto span = place(array);
    return Span<const std::remove_pointer_t<decltype(span.data)>>(span.data,
                                                                  span.size);
  };
  const auto images = for_reading(b.images);
  problem.AddResidualArray<SplitPose::Evaluator>(
      for_reading(b.views), b.loss.get(),
      {{kRotations, images},
       {kTranslations, images},
       {kPoints, for_reading(b.points)},
       {kIntrinsics, for_reading(b.cameras)}});
  problem.SetManifold(kRotations, &b.rotation);
  problem.SetManifold(kIntrinsics, &b.held_centre);
  problem.SetConstant(kRotations, 0);
  problem.SetConstant(kTranslations, 0);
  problem.SetConstant(kPoints, kHeldPoint);
  if (b.constant_intrinsics) problem.SetConstant(kIntrinsics);
  if (b.bounded) problem.SetBounds(kIntrinsics, 0, 0, 501, kMaxFocalLength);
  return problem;
}

ArrayProblem Describe(Bundle& bundle) {
  return Describe(bundle, [](auto& array) {
    return Span<std::remove_pointer_t<decltype(array.data())>>(array);
  });
}

Solver::Options MakeOptions() {
  Solver::Options options = Scene().options;
  options.max_num_iterations = 4;
  return options;
}

ceres::Solver::Summary SolveWithStockCeres(Bundle& b) {
  ceres::Problem::Options borrow;
  borrow.loss_function_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
  borrow.manifold_ownership = ceres::DO_NOT_TAKE_OWNERSHIP;
  ceres::Problem problem(borrow);
  for (size_t i = 0; i < b.views.size(); ++i) {
    double* q = &b.q[4 * b.images[i]];
    problem.AddResidualBlock(new EvaluatorCostFunction<SplitPose::Evaluator>(
                                 new SplitPose(b.views[i])),
                             b.loss.get(), q, &b.t[3 * b.images[i]],
                             &b.x[3 * b.points[i]], b.k.data());
    problem.SetManifold(q, &b.rotation);
  }
  problem.AddParameterBlock(&b.x[3 * (kNumPoints - 1)], 3);
  problem.SetManifold(b.k.data(), &b.held_centre);
  for (double* block : {&b.q[0], &b.t[0], &b.x[3 * kHeldPoint]}) {
    problem.SetParameterBlockConstant(block);
  }
  if (b.constant_intrinsics) problem.SetParameterBlockConstant(b.k.data());
  if (b.bounded) {
    problem.SetParameterLowerBound(b.k.data(), 0, 501);
    problem.SetParameterUpperBound(b.k.data(), 0, kMaxFocalLength);
  }
  ceres::Solver::Summary summary;
  ceres::Solve(MakeOptions(), &problem, &summary);
  return summary;
}

class Arrays : public BackendTest {
 protected:
  Solver::Summary SolveArrays(ArrayProblem problem) const {
    Solver::Options options = MakeOptions();
    GetParam().Apply(&options);
    Solver::Summary summary;
    Solve(options, &problem, &summary);
    return summary;
  }

  // `ours` has been solved with this summary; `theirs` is the same at its
  // start.
  void ExpectAsCeres(const Solver::Summary& summary, const Bundle& ours,
                     Bundle& theirs) const {
    EXPECT_EQ(summary.backend, GetParam().backend()) << summary.message;
    ExpectSameSummary(summary, SolveWithStockCeres(theirs),
                      GetParam().tolerance());
    ExpectNear(ours.Values(), theirs.Values(), GetParam().tolerance());
  }

  void ExpectRefused(
      const std::string& cause,
      const std::function<void(Bundle&)>& spoil_arrays,
      const std::function<void(ArrayProblem&)>& spoil_problem) const {
    Bundle bundle;
    if (spoil_arrays) spoil_arrays(bundle);
    ArrayProblem problem = Describe(bundle);
    if (spoil_problem) spoil_problem(problem);
    const std::vector<double> start = bundle.Values();
    const Solver::Summary summary = SolveArrays(problem);
    EXPECT_EQ(summary.termination_type, ceres::FAILURE) << cause;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, cause, summary.message);
    ExpectNear(bundle.Values(), start, 0);
  }
};

INSTANTIATE_TEST_SUITE_P(, Arrays, testing::ValuesIn(AllBackends()),
                         testing::PrintToStringParamName());

TEST_P(Arrays, FollowCeresWithEveryLoss) {
  for (int loss = 0; loss < kNumLosses; ++loss) {
    SCOPED_TRACE(loss);
    Bundle ours(loss), theirs(loss);
    const Solver::Summary summary = SolveArrays(Describe(ours));
    ExpectAsCeres(summary, ours, theirs);
    EXPECT_EQ(summary.num_residual_blocks_on_device > 0,
              GetParam().on_gpu() && loss < kNumBuiltInLosses);
  }
}

TEST_P(Arrays, FollowCeresWithBoundsOrAConstantArray) {
  for (auto setting : {&Bundle::bounded, &Bundle::constant_intrinsics}) {
    Bundle ours, theirs;
    ours.*setting = theirs.*setting = true;
    ExpectAsCeres(SolveArrays(Describe(ours)), ours, theirs);
  }
}

TEST_P(Arrays, AnIndexOutOfRangeIsRefused) {
  for (std::int32_t index : {-1, kNumPoints, INT32_MAX, INT32_MIN}) {
    ExpectRefused(
        std::to_string(index), [=](Bundle& b) { b.points[100] = index; },
        nullptr);
  }
  ExpectRefused("block 50", nullptr,
                [](ArrayProblem& p) { p.SetConstant(kPoints, 50); });
  ExpectRefused("coordinate 3", nullptr,
                [](ArrayProblem& p) { p.SetBounds(kPoints, 0, 3, 0, 1); });
  ExpectRefused("not of this problem", nullptr,
                [](ArrayProblem& p) { p.SetConstant({4}); });
}

TEST_P(Arrays, AWrongLengthOrSizeIsRefused) {
  ExpectRefused(
      "indices", [](Bundle& b) { b.points.pop_back(); }, nullptr);
  ExpectRefused(
      "indices", [](Bundle& b) { b.views.pop_back(); }, nullptr);
  ExpectRefused(
      "149 values", [](Bundle& b) { b.x.pop_back(); }, nullptr);
  const ceres::QuaternionManifold manifold;
  ExpectRefused("manifold", nullptr,
                [&](ArrayProblem& p) { p.SetManifold(kPoints, &manifold); });
  const std::vector<PositionPrior<7>> priors(1);
  const std::vector<std::int32_t> first = {0};
  ExpectRefused("size 3", nullptr, [&](ArrayProblem& p) {
    p.AddResidualArray<PositionPrior<7>::Evaluator>(priors, nullptr,
                                                    {{kPoints, first}});
  });
}

TEST_P(Arrays, ANanIsRefused) {
  ExpectRefused(
      "", [](Bundle& b) { b.x.back() = NAN; }, nullptr);
  ExpectRefused(
      "", [](Bundle& b) { b.views[9].observed[1] = NAN; }, nullptr);
}

TEST_P(Arrays, ABlockTakenTwiceByOneResidualIsRefused) {
  const std::vector<SplitPose> views(1);
  const std::vector<std::int32_t> one = {1}, zero = {0};
  ExpectRefused("", nullptr, [&](ArrayProblem& p) {
    p.AddResidualArray<SplitPose::Evaluator>(views, nullptr,
                                             {{kRotations, one},
                                              {kPoints, one},
                                              {kPoints, one},
                                              {kIntrinsics, zero}});
  });
}

TEST_P(Arrays, NoResidualsIsConvergence) {
  Bundle bundle;
  bundle.views = {}, bundle.images = {}, bundle.points = {},
  bundle.cameras = {};
  EXPECT_EQ(SolveArrays(Describe(bundle)).termination_type, ceres::CONVERGENCE);
  EXPECT_EQ(SolveArrays({}).final_cost, 0);
}

#ifdef CERES_GPU_WITH_CUDA
// Copies of arrays in device memory.
class DeviceCopies {
 public:
  DeviceCopies() = default;
  DeviceCopies(const DeviceCopies&) = delete;
  ~DeviceCopies() {
    for (const Copy& copy : copies_) cudaFree(copy.device);
  }

  template <class T>
  Span<T> Add(std::vector<T>& array) {
    Copy& copy = copies_.emplace_back(
        Copy{array.data(), nullptr, array.size() * sizeof(T)});
    EXPECT_EQ(cudaMalloc(&copy.device, copy.bytes), cudaSuccess);
    cudaMemcpy(copy.device, copy.host, copy.bytes, cudaMemcpyDefault);
    return Span<T>(static_cast<T*>(copy.device), array.size());
  }

  void CopyBack() {
    for (const Copy& copy : copies_) {
      cudaMemcpy(copy.host, copy.device, copy.bytes, cudaMemcpyDefault);
    }
  }

 private:
  struct Copy {
    void* host;
    void* device;
    size_t bytes;
  };
  std::vector<Copy> copies_;
};

// Also for the CPU's back ends, and for a loss that only the host has.
TEST_P(Arrays, AnyOfThemCanBeInDeviceMemory) {
  SKIP_WITHOUT_GPU();
  for (int on_device : {0xff, 0x55, 0xaa}) {
    for (int loss : {2, kNumLosses - 1}) {
      SCOPED_TRACE(testing::Message() << on_device << ' ' << loss);
      Bundle ours(loss), theirs(loss);
      ours.bounded = theirs.bounded = on_device == 0xaa;
      DeviceCopies copies;
      int count = 0;
      const Solver::Summary summary =
          SolveArrays(Describe(ours, [&](auto& array) {
            using Result = decltype(copies.Add(array));
            return on_device >> count++ & 1 ? copies.Add(array) : Result(array);
          }));
      copies.CopyBack();
      ExpectAsCeres(summary, ours, theirs);
    }
  }
}

TEST_P(Arrays, ABadIndexInDeviceMemoryIsRefused) {
  SKIP_WITHOUT_GPU();
  Bundle bundle;
  bundle.images.back() = 1 << 30;
  DeviceCopies copies;
  const Solver::Summary summary = SolveArrays(
      Describe(bundle, [&](auto& array) { return copies.Add(array); }));
  copies.CopyBack();
  EXPECT_EQ(summary.termination_type, ceres::FAILURE);
  EXPECT_EQ(bundle.Values(), Bundle().Values());
}

TEST(DeviceMemory, IsFlatOverAThousandSolves) {
  SKIP_WITHOUT_GPU();
  Solver::Options options = MakeOptions();
  options.dense_linear_algebra_library_type = ceres::CUDA;
  options.require_gpu = true;
  options.max_num_iterations = 1;
  const auto free_bytes_after = [&](int num_solves) {
    for (int i = 0; i < num_solves; ++i) {
      Bundle bundle;
      ArrayProblem problem = Describe(bundle);
      Solver::Summary summary;
      options.use_mixed_precision_solves = i % 2 == 1;
      Solve(options, &problem, &summary);
      EXPECT_EQ(summary.backend, Backend::kGpu) << summary.message;
    }
    size_t free = 0, total = 0;
    EXPECT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
    return free;
  };
  const size_t warm = free_bytes_after(10);
  EXPECT_GE(free_bytes_after(1000), warm);
}
#endif

}  // namespace
}  // namespace ceres_gpu::test
