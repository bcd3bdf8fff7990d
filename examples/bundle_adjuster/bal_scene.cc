#include "bundle_adjuster/bal_scene.h"

#include <algorithm>
#include <climits>
#include <cmath>

#include "ceres/rotation.h"
#include "platform/memory.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::examples {
namespace {

template <class Value>
double Median(std::int64_t count, const Value& value) {
  std::vector<double> values(count);
  for (std::int64_t i = 0; i < count; ++i) values[i] = value(i);
  const auto middle = values.begin() + count / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

class Noise {
 public:
  Noise(double sigma, const std::mt19937_64& generator)
      : sigma_(sigma), generator_(generator) {}

  void AddTo(double* values, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i)
      values[i] += sigma_ * normal_(generator_);
  }

 private:
  double sigma_;
  std::mt19937_64 generator_;
  std::normal_distribution<double> normal_;
};

}  // namespace

std::string SceneSize::ToString() const {
  return std::to_string(num_cameras) + " cameras, " +
         std::to_string(num_points) + " points and " +
         std::to_string(num_observations) + " observations";
}

std::string SceneSize::WhyTooLarge() const {
  // A camera has one more value with --use_quaternions.
  const double num_parameters =
      (BalScene::kCameraSize + 1.0) * num_cameras + 3.0 * num_points;
  if (std::max(num_parameters, 2.0 * num_observations) > INT_MAX) {
    return ToString() + " are past the limit of " + std::to_string(INT_MAX) +
           " parameters and as many residuals";
  }
  constexpr double kObservationBytes = sizeof(Pixel) + 2 * sizeof(std::int32_t);
  const double bytes =
      num_parameters * sizeof(double) + num_observations * kObservationBytes;
  const auto available = static_cast<double>(internal::HostMemoryBytes());
  if (bytes <= available) return "";
  return ToString() + " take " + internal::FormatBytes(bytes) +
         ", and there is " + internal::FormatBytes(available) + " of memory";
}

std::mt19937_64 RandomGenerator(std::uint32_t seed, std::uint32_t stream,
                                std::uint32_t part) {
  std::seed_seq sequence = {seed, stream, part};
  return std::mt19937_64(sequence);
}

Vector3 CameraCenter(const double* camera) {
  const Vector3 inverse = {-camera[0], -camera[1], -camera[2]};
  Vector3 center;
  ceres::AngleAxisRotatePoint(inverse.data(), camera + BalScene::kTranslation,
                              center.data());
  return {-center[0], -center[1], -center[2]};
}

void SetCameraCenter(const Vector3& center, double* camera) {
  const Vector3 opposite = {-center[0], -center[1], -center[2]};
  ceres::AngleAxisRotatePoint(camera, opposite.data(),
                              camera + BalScene::kTranslation);
}

Similarity Similarity::Inverse() const {
  return {{-scale * origin[0], -scale * origin[1], -scale * origin[2]},
          1 / scale};
}

void Transform(const Similarity& similarity, BalScene* scene) {
  const auto move = [&](double* position) {
    for (int k = 0; k < 3; ++k)
      position[k] = similarity.scale * (position[k] - similarity.origin[k]);
  };
  for (std::int64_t i = 0; i < scene->num_points(); ++i)
    move(&scene->points[3 * i]);
  for (std::int64_t i = 0; i < scene->num_cameras(); ++i) {
    Vector3 center = CameraCenter(scene->camera(i));
    move(center.data());
    SetCameraCenter(center, scene->camera(i));
  }
}

Similarity Normalization(const BalScene& scene, int num_threads) {
  constexpr double kMedianDistance = 100;
  Vector3 median;
  internal::ParallelFor(num_threads, 3, [&](std::int64_t k, int) {
    median[k] = Median(scene.num_points(),
                       [&](std::int64_t i) { return scene.points[3 * i + k]; });
  });
  const double distance = Median(scene.num_points(), [&](std::int64_t i) {
    const double* point = &scene.points[3 * i];
    return std::abs(point[0] - median[0]) + std::abs(point[1] - median[1]) +
           std::abs(point[2] - median[2]);
  });
  // Where most points coincide, there is no size to go by.
  const double scale = kMedianDistance / distance;
  return {median, std::isnormal(scale) ? scale : 1};
}

void Perturb(const Perturbation& perturbation, int num_threads,
             BalScene* scene) {
  enum Stream { kPoints, kRotations, kTranslations };
  constexpr std::int64_t kValuesPerPart = 1 << 15;
  const std::uint32_t seed = perturbation.seed;
  if (perturbation.point_sigma > 0) {
    internal::ParallelForRanges(
        num_threads, scene->points.size(), kValuesPerPart,
        [&](std::int64_t begin, std::int64_t end) {
          Noise(perturbation.point_sigma,
                RandomGenerator(seed, kPoints, begin / kValuesPerPart))
              .AddTo(&scene->points[begin], end - begin);
        });
  }
  Noise rotation(perturbation.rotation_sigma,
                 RandomGenerator(seed, kRotations));
  Noise translation(perturbation.translation_sigma,
                    RandomGenerator(seed, kTranslations));
  for (std::int64_t i = 0; i < scene->num_cameras(); ++i) {
    double* camera = scene->camera(i);
    if (perturbation.rotation_sigma > 0) {
      const Vector3 center = CameraCenter(camera);
      rotation.AddTo(camera, 3);
      SetCameraCenter(center, camera);
    }
    translation.AddTo(camera + BalScene::kTranslation, 3);
  }
}

}  // namespace ceres_gpu::examples
