#include "parity/small_problems.h"

#include <algorithm>
#include <cmath>

#include "ceres/loss_function.h"
#include "ceres/manifold.h"
#include "ceres/sphere_manifold.h"

namespace ceres_gpu::test {
namespace {

// Geman and McClure's, which Ceres does not have.
class OwnLoss : public ceres::LossFunction {
 public:
  void Evaluate(double s, double rho[3]) const override {
    const double inverse = 1 / (1 + s / 9);
    rho[0] = s * inverse;
    rho[1] = inverse * inverse;
    rho[2] = -2 * rho[1] * inverse / 9;
  }
};

double* AddRandomBlock(Scene& scene, int size) {
  double* block = scene.AddBlock(scene.Normals(size, 0.5));
  if (scene.Chance(0.1)) scene.problem.SetParameterBlockConstant(block);
  if (size == 1 || scene.Chance(0.6)) return block;
  if (size == 4) {
    Eigen::Map<Eigen::Vector4d>(block).normalize();
    scene.problem.SetManifold(block, new ceres::QuaternionManifold);
  } else if (size == 3 && scene.Chance(0.5)) {
    scene.problem.SetManifold(block, new ceres::SphereManifold<3>);
  } else {
    scene.problem.SetManifold(
        block, new ceres::SubsetManifold(size, {scene.Integer(0, size - 1)}));
  }
  return block;
}

// From `fewest` to `most` different blocks.
std::vector<double*> Choose(Scene& scene, std::vector<double*> blocks,
                            int fewest, int most) {
  std::shuffle(blocks.begin(), blocks.end(), scene.random);
  blocks.resize(std::min<size_t>(blocks.size(), scene.Integer(fewest, most)));
  return blocks;
}

void AddRandomBounds(Scene& scene) {
  for (int i = 0; i < scene.num_blocks(); ++i) {
    double* block = scene.block(i);
    if (scene.problem.IsParameterBlockConstant(block)) continue;
    const int k = scene.Integer(0, scene.problem.ParameterBlockSize(block) - 1);
    if (scene.Chance(0.2)) scene.problem.SetParameterLowerBound(block, k, -0.3);
    if (scene.Chance(0.2)) scene.problem.SetParameterUpperBound(block, k, 0.4);
  }
}

}  // namespace

void AddValley(Scene& scene, const Saboteur& saboteur) {
  const auto valley = [=](const double* const* p, double* r, double** J) {
    const double x = *p[0], y = *p[1];
    r[0] = 10 * (y - x * x), r[1] = 1 - x, r[2] = 0.25 * y;
    if (J && J[0]) J[0][0] = -20 * x, J[0][1] = -1, J[0][2] = 0;
    if (J && J[1]) J[1][0] = 10, J[1][1] = 0, J[1][2] = 0.25;
    return !saboteur || saboteur(x, r, J);
  };
  double* x = scene.AddBlock({-1.2});
  double* y = scene.AddBlock({1.0});
  scene.problem.AddResidualBlock(new LambdaCost(3, {1, 1}, valley), nullptr, x,
                                 y);
}

void AddRandomResidual(Scene& scene, int num_residuals,
                       ceres::LossFunction* loss,
                       const std::vector<double*>& blocks) {
  std::vector<int> sizes;
  std::vector<std::vector<double>> A;
  for (double* block : blocks) {
    sizes.push_back(scene.problem.ParameterBlockSize(block));
    A.push_back(scene.Normals(num_residuals * sizes.back(), 0.7));
  }
  const std::vector<double> y = scene.Normals(num_residuals, 1.0);
  const auto evaluate = [=](const double* const* x, double* r, double** J) {
    for (int i = 0; i < num_residuals; ++i) {
      double u = 0;
      for (size_t b = 0; b < sizes.size(); ++b) {
        for (int k = 0; k < sizes[b]; ++k)
          u += A[b][i * sizes[b] + k] * x[b][k];
      }
      r[i] = u + 0.5 * std::sin(u) - y[i];
      const double slope = 1 + 0.5 * std::cos(u);
      for (size_t b = 0; J && b < sizes.size(); ++b) {
        for (int k = i * sizes[b]; J[b] && k < (i + 1) * sizes[b]; ++k) {
          J[b][k] = slope * A[b][k];
        }
      }
    }
    return true;
  };
  scene.problem.AddResidualBlock(new LambdaCost(num_residuals, sizes, evaluate),
                                 loss, blocks);
}

void AddSmallBundle(Scene& scene,
                    const std::function<ceres::LossFunction*()>& make_loss) {
  const int first = scene.num_blocks();
  for (int c = 0; c < 4; ++c) scene.AddBlock(scene.Normals(4, 0.5));
  for (int p = 0; p < 12; ++p) {
    double* point = scene.AddBlock(scene.Normals(2, 0.5));
    for (int view = 0; view < 3; ++view) {
      AddRandomResidual(scene, 2, make_loss(),
                        {scene.block(first + (p + view) % 4), point});
    }
  }
  scene.options.max_num_iterations = 10;
}

ceres::LossFunction* MakeLoss(int kind) {
  constexpr auto kOwn = ceres::TAKE_OWNERSHIP;
  switch (kind) {
    case 1:
      return new ceres::TrivialLoss;
    case 2:
      return new ceres::HuberLoss(0.7);
    case 3:
      return new ceres::SoftLOneLoss(0.8);
    case 4:
      return new ceres::CauchyLoss(1.3);
    case 5:
      return new ceres::ArctanLoss(6.0);
    case 6:
      return new ceres::TolerantLoss(0.5, 1.5);
    case 7:
      return new ceres::TukeyLoss(3.0);
    case 8:
      return new ceres::ScaledLoss(MakeLoss(2), 0.6, kOwn);
    case 9:
      return new ceres::ComposedLoss(MakeLoss(3), kOwn, MakeLoss(6), kOwn);
    case 10:
      return new ceres::LossFunctionWrapper(MakeLoss(4), kOwn);
    case 11:
      return new OwnLoss;
    default:
      return nullptr;
  }
}

void AddRandomStructure(Scene& scene, int seed, bool with_bounds) {
  scene.random.seed(seed);
  // Half of the seeds keep to one size of each kind, as real problems do.
  const bool is_regular = scene.Chance(0.5);
  const auto sizes_up_to = [&](int largest) {
    return [&, largest, usual = scene.Integer(1, largest)] {
      return is_regular ? usual : scene.Integer(1, largest);
    };
  };
  const auto camera_size = sizes_up_to(scene.Chance(0.2) ? 40 : 11);
  const auto point_size = sizes_up_to(scene.Chance(0.2) ? 10 : 4);
  const auto num_rows = sizes_up_to(scene.Chance(0.2) ? 12 : 4);
  const int usual_loss = scene.Integer(0, kNumLosses - 1);
  const auto add_residual = [&](const std::vector<double*>& blocks) {
    const int loss = is_regular ? usual_loss : scene.Integer(0, kNumLosses - 1);
    AddRandomResidual(scene, num_rows(), MakeLoss(loss), blocks);
  };

  std::vector<double*> cameras(scene.Integer(1, 8));
  std::vector<double*> points(scene.Integer(6, 25));
  for (double*& camera : cameras) camera = AddRandomBlock(scene, camera_size());
  for (double*& point : points) point = AddRandomBlock(scene, point_size());
  const int num_points = static_cast<int>(points.size());
  for (int i = 0; i < 5 * num_points; ++i) {
    std::vector<double*> blocks = Choose(scene, cameras, 0, 4);
    if (blocks.empty() || scene.Chance(0.9)) {
      blocks.push_back(points[scene.Integer(0, num_points - 1)]);
    }
    std::shuffle(blocks.begin(), blocks.end(), scene.random);
    add_residual(blocks);
  }
  // Priors keep the system well conditioned, so that rounding decides nothing.
  for (int i = 0; i + 1 < scene.num_blocks(); ++i) {
    const int size = scene.problem.ParameterBlockSize(scene.block(i));
    AddRandomResidual(scene, size + 2, nullptr, {scene.block(i)});
  }

  if (with_bounds) AddRandomBounds(scene);
  if (scene.Chance(0.5)) scene.SetOrdering({points, cameras});
  scene.options.jacobi_scaling = scene.Chance(0.8);
  scene.options.use_nonmonotonic_steps = scene.Chance(0.3);
  scene.options.initial_trust_region_radius = scene.Chance(0.5) ? 1e4 : 1.0;
  scene.options.max_num_iterations = 6;
}

}  // namespace ceres_gpu::test
