#include "parity/application_scenes.h"

#include <algorithm>
#include <memory>

#include "ceres/loss_function.h"
#include "ceres/manifold.h"
#include "ceres/product_manifold.h"
#include "parity/camera_models.h"
#include "parity/small_problems.h"

namespace ceres_gpu::test {
namespace {

constexpr double kPixelNoise = 0.5;
constexpr double kOutlierNoise = 5;
constexpr double kStartNoise = 0.02;

// AliceVision's kind of manifold: one tangent value scales the focal length.
class FocalScaleManifold : public ceres::Manifold {
 public:
  int AmbientSize() const override { return 4; }
  int TangentSize() const override { return 2; }
  bool Plus(const double* x, const double* delta, double* sum) const override {
    std::copy_n(x, 4, sum);
    sum[0] *= std::exp(delta[0]);
    sum[3] += delta[1];
    return true;
  }
  bool PlusJacobian(const double* x, double* jacobian) const override {
    std::fill_n(jacobian, 8, 0.0);
    jacobian[0] = x[0];
    jacobian[7] = 1;
    return true;
  }
  bool Minus(const double*, const double*, double*) const override {
    return false;
  }
  bool MinusJacobian(const double*, double*) const override { return false; }
};

// Adds blocks at their true values and observations of them, and at the end
// moves the variable blocks away.
class Builder {
 public:
  Builder(Scene& scene, const SceneSettings& settings)
      : scene_(scene), settings_(settings) {}

  double* Add(std::vector<double> values, ceres::Manifold* manifold = nullptr) {
    double* block = scene_.AddBlock(std::move(values));
    if (manifold != nullptr) scene_.problem.SetManifold(block, manifold);
    return block;
  }

  std::vector<double> Position() { return scene_.Normals(3, 0.7); }

  std::vector<double> Quaternion() {
    std::vector<double> q(4);
    ceres::AngleAxisToQuaternion(scene_.Normals(3, 0.1).data(), q.data());
    return q;
  }

  std::vector<double> WithPosition(std::vector<double> rotation) {
    for (double value : Position()) rotation.push_back(value);
    return rotation;
  }

  double* AddAngleAxisPose() {
    return Add(WithPosition(scene_.Normals(3, 0.1)));
  }

  // The intrinsics of each image, with the principal point held.
  std::vector<double*> AddIntrinsics() {
    std::vector<double*> intrinsics;
    for (int i = 0; i < settings_.num_images; ++i) {
      intrinsics.push_back(
          i == 0 || settings_.own_intrinsics
              ? Add({500, 20, -10, 0.05}, new ceres::SubsetManifold(4, {1, 2}))
              : intrinsics[0]);
    }
    return intrinsics;
  }

  template <class Make>
  std::vector<double*> PerImage(Make make) {
    std::vector<double*> blocks(settings_.num_images);
    for (double*& block : blocks) block = make();
    return blocks;
  }

  // Adds the points, and calls observe(image, point) for each view. Some points
  // are constant, and some are seen twice by one image.
  template <class Function>
  void AddTracks(Function observe) {
    const int num_starts = settings_.num_images - settings_.track_length + 1;
    for (int p = 0; p < settings_.num_points; ++p) {
      std::vector<double> position = scene_.Normals(3, 1.0);
      position[2] += p % 7 == 0 ? settings_.far_depth : 8;
      double* point = Add(position);
      if (p % 9 == 8) scene_.problem.SetParameterBlockConstant(point);
      const int start = p % num_starts;
      for (int k = 0; k < settings_.track_length; ++k)
        observe(start + k, point);
      if (p % 5 == 0) observe(start, point);
    }
  }

  template <class Functor>
  void Observe(ceres::LossFunction* loss, const std::vector<double*>& blocks) {
    auto* functor = new Functor;
    auto* cost =
        new EvaluatorCostFunction<typename Functor::Evaluator>(functor);
    double predicted[3];
    cost->Evaluate(blocks.data(), predicted, nullptr);
    const double noise = scene_.Chance(0.05) ? kOutlierNoise : kPixelNoise;
    for (int i = 0; i < cost->num_residuals(); ++i) {
      functor->observed[i] = predicted[i] + scene_.Normal(noise);
    }
    scene_.problem.AddResidualBlock(Present(cost), loss, blocks);
  }

  void Perturb() {
    for (int i = 0; i < scene_.num_blocks(); ++i) {
      double* block = scene_.block(i);
      if (scene_.problem.IsParameterBlockConstant(block)) continue;
      const int size = scene_.problem.ParameterBlockSize(block);
      const ceres::EuclideanManifold<ceres::DYNAMIC> plain(size);
      const ceres::Manifold* manifold = scene_.problem.GetManifold(block);
      const std::vector<double> truth(block, block + size);
      (manifold ? manifold : &plain)
          ->Plus(truth.data(), scene_.Normals(size, kStartNoise).data(), block);
    }
    scene_.options.max_num_iterations = 6;
  }

 private:
  ceres::CostFunction* Present(ceres::CostFunction* cost) {
    const bool hides = scene_.problem.NumResidualBlocks() % 3 == 0;
    if (settings_.costs == Costs::kFunctors ||
        (settings_.costs == Costs::kMixed && !hides)) {
      return cost;
    }
    return new LambdaCost(cost->num_residuals(), cost->parameter_block_sizes(),
                          [hidden = std::shared_ptr<ceres::CostFunction>(cost)](
                              const double* const* x, double* r, double** J) {
                            return hidden->Evaluate(x, r, J);
                          });
  }

  Scene& scene_;
  const SceneSettings& settings_;
};

}  // namespace

void AddColmap3(Scene& scene, const SceneSettings& settings) {
  Builder b(scene, settings);
  const auto k = b.AddIntrinsics();
  const auto q = b.PerImage(
      [&] { return b.Add(b.Quaternion(), new ceres::QuaternionManifold); });
  const auto t = b.PerImage([&] { return b.Add(b.Position()); });
  // The first pose and one coordinate of the second fix the gauge.
  scene.problem.SetManifold(t[1], new ceres::SubsetManifold(3, {0}));
  auto* loss = new ceres::SoftLOneLoss(1.0);
  b.AddTracks([&](int i, double* x) {
    if (i == 0) {
      b.Observe<ConstantPose>(loss, {x, k[i]});
    } else {
      b.Observe<SplitPose>(loss, {q[i], t[i], x, k[i]});
    }
  });
  b.Perturb();
}

void AddColmap3Rig(Scene& scene, const SceneSettings& settings) {
  Builder b(scene, settings);
  const auto k = b.AddIntrinsics();
  const auto q = b.PerImage(
      [&] { return b.Add(b.Quaternion(), new ceres::QuaternionManifold); });
  const auto t = b.PerImage([&] { return b.Add(b.Position()); });
  // Poses 0 and 1 are those of two cameras in the rig; the others, the rig's.
  scene.problem.SetParameterBlockConstant(q[0]);
  scene.problem.SetParameterBlockConstant(t[0]);
  auto* loss = new ceres::TrivialLoss;
  b.AddTracks([&](int i, double* x) {
    const int camera = i % 2, rig = 2 + i / 2;
    b.Observe<SplitRig>(loss, {q[camera], t[camera], q[rig], t[rig], x, k[i]});
  });
  b.Perturb();
}

void AddColmap4(Scene& scene, const SceneSettings& settings) {
  using PoseManifold =
      ceres::ProductManifold<ceres::QuaternionManifold, ceres::SubsetManifold>;
  Builder b(scene, settings);
  const auto add_pose = [&](const std::vector<int>& held) {
    return b.Add(b.WithPosition(b.Quaternion()),
                 new PoseManifold(ceres::QuaternionManifold(),
                                  ceres::SubsetManifold(3, held)));
  };
  const auto k = b.AddIntrinsics();
  auto pose = b.PerImage([&] { return add_pose({}); });
  pose[1] = add_pose({2});
  double* in_rig = add_pose({});
  auto* cauchy = new ceres::CauchyLoss(2.0);
  auto* huber = new ceres::HuberLoss(1.0);
  b.AddTracks([&](int i, double* x) {
    if (i == 0) {
      b.Observe<ConstantPose>(cauchy, {x, k[i]});
    } else if (i % 3 == 0) {
      b.Observe<JoinedRig>(cauchy, {x, in_rig, pose[i - 1], k[i]});
    } else {
      b.Observe<JoinedPose>(cauchy, {x, pose[i], k[i]});
    }
  });
  for (int i : {1, 2, 4}) b.Observe<PositionPrior<7>>(huber, {pose[i]});
  b.Perturb();
}

void AddGlomapPositioning(Scene& scene, const SceneSettings& settings) {
  Builder b(scene, settings);
  const auto centres = b.PerImage([&] { return b.Add(b.Position()); });
  auto* loss = new ceres::ScaledLoss(new ceres::HuberLoss(2.0), 0.5,
                                     ceres::TAKE_OWNERSHIP);
  std::vector<double*> scales, points;
  b.AddTracks([&](int i, double* x) {
    scales.push_back(b.Add({0.125}));
    points.push_back(x);
    scene.problem.SetParameterLowerBound(scales.back(), 0, 0.1);
    b.Observe<ScaledDirection>(loss, {centres[i], x, scales.back()});
  });
  scene.problem.SetParameterBlockConstant(scales[0]);
  scene.SetOrdering({scales, points, centres});
  b.Perturb();
}

void AddOpenMvg(Scene& scene, const SceneSettings& settings) {
  Builder b(scene, settings);
  const auto k = b.AddIntrinsics();
  const auto pose = b.PerImage([&] { return b.AddAngleAxisPose(); });
  scene.problem.SetManifold(pose[2], new ceres::SubsetManifold(6, {0, 1, 2}));
  auto* loss = new ceres::HuberLoss(2.0);
  b.AddTracks([&](int i, double* x) {
    b.Observe<AngleAxisPose>(loss, {k[i], pose[i], x});
  });
  for (double* block : pose) {
    b.Observe<PositionPrior<6>>(new ceres::HuberLoss(0.5), {block});
  }
  b.Perturb();
}

void AddAliceVision(Scene& scene, const SceneSettings& settings) {
  Builder b(scene, settings);
  const auto k = b.AddIntrinsics();
  for (double* block : k) {
    scene.problem.SetManifold(block, new FocalScaleManifold);
    scene.problem.SetParameterLowerBound(block, 0, 480);
    scene.problem.SetParameterUpperBound(block, 0, 505);
  }
  const auto pose = b.PerImage([&] { return b.AddAngleAxisPose(); });
  double* in_rig = b.AddAngleAxisPose();
  auto* loss = new ceres::HuberLoss(2.0);
  b.AddTracks([&](int i, double* x) {
    if (i % 2 == 0) {
      b.Observe<AngleAxisPose>(loss, {k[i], pose[i], x});
    } else {
      b.Observe<AngleAxisRig>(loss, {k[i], pose[i - 1], in_rig, x});
    }
  });
  for (int i : {0, 2}) b.Observe<PosePair>(loss, {k[i], pose[i], pose[i + 2]});
  b.Perturb();
}

void AddBlender(Scene& scene, const SceneSettings& settings) {
  Builder b(scene, settings);
  const auto k = b.AddIntrinsics();
  const auto pose = b.PerImage([&] { return b.AddAngleAxisPose(); });
  scene.problem.SetParameterBlockConstant(pose[0]);
  b.AddTracks([&](int i, double* x) {
    b.Observe<AngleAxisPose>(nullptr, {k[i], pose[i], x});
  });
  scene.options.use_nonmonotonic_steps = true;
  b.Perturb();
}

}  // namespace ceres_gpu::test
