// Camera tracking from Blender's libmv, and a pose graph, beside Ceres.

#include <cstdint>
#include <fstream>
#include <map>
#include <string>

#include "ceres/manifold.h"
#include "ceres/product_manifold.h"
#include "parity/camera_models.h"
#include "parity/comparison.h"
#include "support/test_support.h"

namespace ceres_gpu::test {
namespace {

template <class T>
T Read(std::istream& file) {
  T value{};
  file.read(reinterpret_cast<char*>(&value), sizeof(value));
  return value;
}

std::vector<double> ReadFloats(std::istream& file, int count) {
  std::vector<double> values(count);
  for (double& value : values) value = Read<float>(file);
  return values;
}

// Two flag bytes and eight intrinsics; then the counted cameras, points and
// markers, each with 32-bit ids. Of the distortion only k1 is modelled here.
void AddLibmv(Scene& scene, const std::string& path) {
  std::ifstream file(DataPath(path), std::ios::binary);
  ASSERT_EQ(file.get(), 'v') << "Not little-endian";
  file.ignore();
  std::vector<double> intrinsics = ReadFloats(file, 8);
  intrinsics.resize(4);
  double* k = scene.AddBlock(intrinsics);
  scene.problem.SetManifold(k, new ceres::SubsetManifold(4, {1, 2}));

  std::map<std::int32_t, double*> poses, points;
  for (auto count = Read<std::int32_t>(file); count > 0; --count) {
    const auto id = Read<std::int32_t>(file);
    const std::vector<double> values = ReadFloats(file, 12);
    poses[id] = scene.AddBlock({values.begin() + 6, values.end()});
    ceres::RotationMatrixToAngleAxis(values.data(), poses[id]);
  }
  for (auto count = Read<std::int32_t>(file); count > 0; --count) {
    const auto id = Read<std::int32_t>(file);
    points[id] = scene.AddBlock(ReadFloats(file, 3));
  }
  for (auto count = Read<std::int32_t>(file); count > 0; --count) {
    double* pose = poses.at(Read<std::int32_t>(file));
    double* point = points.at(Read<std::int32_t>(file));
    auto* marker = new AngleAxisPose;
    marker->observed[0] = Read<float>(file);
    marker->observed[1] = Read<float>(file);
    scene.problem.AddResidualBlock(
        new EvaluatorCostFunction<AngleAxisPose::Evaluator>(marker), nullptr, k,
        pose, point);
  }
  ASSERT_TRUE(file.good());
  scene.problem.SetParameterBlockConstant(poses.begin()->second);
  scene.options.use_nonmonotonic_steps = true;
  scene.options.max_num_iterations = 5;
}

// A pose is a quaternion (w first) and a position.
struct RelativePose {
  template <typename T>
  bool operator()(const T* from, const T* to, T* r) const {
    const T inverse[] = {from[0], -from[1], -from[2], -from[3]};
    const T shift[] = {to[4] - from[4], to[5] - from[5], to[6] - from[6]};
    ceres::UnitQuaternionRotatePoint(inverse, shift, r);
    T turn[4];
    ceres::QuaternionProduct(inverse, to, turn);
    const double sign = turn[0].a * measured[0] < 0 ? -1 : 1;
    for (int i = 0; i < 3; ++i) {
      r[i] -= measured[4 + i];
      r[3 + i] = 10.0 * (sign * turn[1 + i] - measured[1 + i]);
    }
    return true;
  }
  double measured[7];
};

void ReadG2oPose(std::istream& file, double* pose) {
  for (int i : {4, 5, 6, 1, 2, 3, 0}) file >> pose[i];
}

void AddPoseGraph(Scene& scene, const std::string& path) {
  std::ifstream file(DataPath(path));
  auto* manifold = new ceres::ProductManifold<ceres::QuaternionManifold,
                                              ceres::EuclideanManifold<3>>;
  std::string tag, rest;
  for (int from = 0, to = 0; file >> tag >> from; std::getline(file, rest)) {
    if (tag == "VERTEX_SE3:QUAT") {
      double* pose = scene.AddBlock(std::vector<double>(7));
      ReadG2oPose(file, pose);
      scene.problem.SetManifold(pose, manifold);
    } else {
      auto* edge = new RelativePose;
      ReadG2oPose(file >> to, edge->measured);
      scene.problem.AddResidualBlock(
          new AutoDiffCostFunction<RelativePose, 6, 7, 7>(edge), nullptr,
          scene.block(from), scene.block(to));
    }
  }
  scene.problem.SetParameterBlockConstant(scene.block(0));
  scene.options.linear_solver_type = ceres::SPARSE_NORMAL_CHOLESKY;
  scene.options.max_num_iterations = 4;
}

BACKEND_TEST_SUITE(Libmv);

TEST_P(Libmv, TrackingFollowsCeres) {
  for (const std::string number : {"01", "02", "03"}) {
    const std::string path = "data/libmv/problem_" + number + ".bin";
    SKIP_WITHOUT_DATA(path);
    SCOPED_TRACE(path);
    const auto scene = ExpectParity([&](Scene& s) { AddLibmv(s, path); });
    // Hundreds of cameras see few points, so the cameras are eliminated.
    EXPECT_LT(scene->summary.reduced_system_size, 300);
  }
}

TEST(PoseGraph, IsForwardedAndReachesTheCostOfCeres) {
  const std::string path = "data/g2o/sphere2500.g2o";
  SKIP_WITHOUT_DATA(path);
  const SceneBuilder builder = [&](Scene& s) { AddPoseGraph(s, path); };
  const auto ours = Build(builder), theirs = Build(builder);
  ours->options.dense_linear_algebra_library_type = ceres::CUDA;
  SolveWithOurs(*ours);
  SolveWithStockCeres(*theirs);
  EXPECT_EQ(ours->summary.backend, Backend::kCeres);
  EXPECT_EQ(ours->summary.num_residual_blocks, 4949);
  EXPECT_LT(ours->summary.final_cost, 0.1 * ours->summary.initial_cost);
  ExpectSameResult(*ours, *theirs, 1e-8);
}

}  // namespace
}  // namespace ceres_gpu::test
