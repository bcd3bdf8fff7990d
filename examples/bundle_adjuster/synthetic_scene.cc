#include "bundle_adjuster/synthetic_scene.h"

#include <strings.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>

#include "bundle_adjuster/text.h"
#include "ceres/rotation.h"
#include "common/command_line.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::examples {
namespace {

// The sizes are those published for Trafalgar, Venice, Ladybug and Final. The
// spread of track lengths is an assumption, and decides how much work
// elimination is. C5000 is a longer chain with Ladybug's tracks.
constexpr std::pair<const char*, SyntheticShape> kNamedShapes[] = {
    {"T257", {{257, 65132, 225911}, 3.2, 42, 0.12, false}},
    {"V744", {{744, 543562, 3058863}, 8.8, 205, 0.21, false}},
    {"V1778", {{1778, 993923, 5001946}, 7.7, 232, 0.08, false}},
    {"L1723", {{1723, 156502, 678718}, 5.0, 145, 0.02, true}},
    {"C5000", {{5000, 200000, 870000}, 5.0, 145, 0.007, true}},
    {"F13682", {{13682, 4456117, 28987644}, 19.0, 1748, 0.07, false}}};

constexpr int kMinTrackLength = 2;
constexpr double kHalfCube = 10;
constexpr double kMinDistance = 30;
constexpr double kMaxDistance = 50;
constexpr double kChainSpacing = 0.5;
constexpr double kMinFocalLength = 900;
constexpr double kMaxFocalLength = 1800;
constexpr double kNoisePixels = 0.6;
constexpr double kOutlierPixels = 4;
constexpr double kOutlierRate = 0.02;
// Cameras and points each put a residual about 7 pixels off.
constexpr Perturbation kStartingError = {0.0026, 0.1, 0.19};
constexpr double kMaxZoomError = 0.2;

// Perturb takes the streams below these.
enum Stream { kCameras = 16, kLengths, kTracks, kZooms };

double Uniform(double low, double high, std::mt19937_64& random) {
  return std::uniform_real_distribution<double>(low, high)(random);
}

// The largest x in [low, high] at which `is_below` holds, or else `low`.
template <class Predicate>
double Bisect(double low, double high, const Predicate& is_below) {
  constexpr int kSteps = 30;
  for (int step = 0; step < kSteps; ++step) {
    const double middle = (low + high) / 2;
    (is_below(middle) ? low : high) = middle;
  }
  return low;
}

// Entry j is the number of points with more than j views beyond the first two,
// when that number is log-normal, rounded, and cut off at the longest track.
using Tail = std::vector<std::int64_t>;

// The tail with this sigma that has exactly the shape's observations.
Tail FitMean(const SyntheticShape& shape, double sigma) {
  const std::int64_t num_points = shape.size.num_points;
  Tail tail(shape.max_track_length - kMinTrackLength);
  const auto views_left_over = [&](double mu) {
    std::int64_t views = kMinTrackLength * num_points;
    for (std::size_t j = 0; j < tail.size(); ++j) {
      const double z = (std::log(j + 0.5) - mu) / sigma;
      tail[j] = std::llround(num_points * std::erfc(z * M_SQRT1_2) / 2);
      views += tail[j];
    }
    return shape.size.num_observations - views;
  };
  std::int64_t left_over = views_left_over(
      Bisect(-30, 30, [&](double mu) { return views_left_over(mu) >= 0; }));
  for (std::int64_t& count : tail) {
    const std::int64_t added = std::min(left_over, num_points - count);
    count += added;
    left_over -= added;
  }
  return tail;
}

// The lengths are the distribution's quantiles rather than samples of it, so
// that every seed gives the same amount of work.
std::vector<std::int32_t> TrackLengths(const SyntheticShape& shape,
                                       std::uint32_t seed) {
  const auto num_points = static_cast<double>(shape.size.num_points);
  const double mean =
      shape.size.num_observations / num_points - kMinTrackLength;
  const double mean_square =
      mean * mean + std::pow(shape.track_length_deviation, 2);
  const double sigma = Bisect(0.1, 3, [&](double trial) {
    const Tail tail = FitMean(shape, trial);
    double squares = 0;
    for (std::size_t j = 0; j < tail.size(); ++j)
      squares += (2.0 * j + 1) * tail[j];
    return squares / num_points <= mean_square;
  });
  std::vector<std::int32_t> lengths(shape.size.num_points, kMinTrackLength);
  for (const std::int64_t count : FitMean(shape, sigma))
    for (std::int64_t i = 0; i < count; ++i) ++lengths[i];
  std::shuffle(lengths.begin(), lengths.end(), RandomGenerator(seed, kLengths));
  return lengths;
}

// Fills scene->cameras, and returns the camera at each place of the ring or
// chain. With no rotation a camera looks along -z.
std::vector<std::int32_t> PlaceCameras(const SyntheticShape& shape,
                                       std::uint32_t seed, BalScene* scene) {
  constexpr double kMaxTilt = 0.1;
  std::mt19937_64 random = RandomGenerator(seed, kCameras);
  std::vector<std::int32_t> order(shape.size.num_cameras);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), random);
  scene->cameras.resize(BalScene::kCameraSize * order.size());
  for (std::size_t place = 0; place < order.size(); ++place) {
    double* camera = scene->camera(order[place]);
    const double angle =
        shape.is_chain ? 0 : M_PI * (2.0 * place / order.size() - 1);
    const double distance = Uniform(kMinDistance, kMaxDistance, random);
    Vector3 center = {distance * std::sin(angle),
                      Uniform(-kHalfCube, kHalfCube, random) / 2,
                      distance * std::cos(angle)};
    if (shape.is_chain) center[0] = kChainSpacing * place;
    for (int k = 0; k < 3; ++k)
      camera[k] = Uniform(-kMaxTilt, kMaxTilt, random);
    camera[1] -= angle;
    SetCameraCenter(center, camera);
    camera[BalScene::kFocalLength] =
        shape.has_one_lens ? (kMinFocalLength + kMaxFocalLength) / 2
                           : Uniform(kMinFocalLength, kMaxFocalLength, random);
  }
  return order;
}

// Places points and their observations, from one generator.
class TrackMaker {
 public:
  TrackMaker(const SyntheticShape& shape,
             const std::vector<std::int32_t>& camera_order,
             const std::mt19937_64& random, BalScene* scene)
      : shape_(shape), order_(camera_order), random_(random), scene_(*scene) {}

  void Add(std::int32_t point, std::int64_t first_observation, int length) {
    // Twice the length leaves a long track gaps; a chain's tracks have few.
    const auto num_cameras = static_cast<std::int64_t>(order_.size());
    const std::int64_t width = std::clamp<std::int64_t>(
        std::llround(std::max(shape_.stretch * num_cameras,
                              (shape_.is_chain ? 1.0 : 2.0) * length)),
        length, num_cameras);
    const std::int64_t start =
        Below(shape_.is_chain ? num_cameras - width + 1 : num_cameras);

    double* position = &scene_.points[3 * std::int64_t{point}];
    for (int k = 0; k < 3; ++k)
      position[k] = Uniform(-kHalfCube, kHalfCube, random_);
    if (shape_.is_chain) position[0] += kChainSpacing * (start + 0.5 * width);

    // Floyd's sampling without replacement.
    std::int32_t* cameras = &scene_.camera_indices[first_observation];
    for (int i = 0; i < length; ++i) {
      const std::int64_t last = width - length + i;
      cameras[i] = order_[(start + Below(last + 1)) % num_cameras];
      if (std::find(cameras, cameras + i, cameras[i]) != cameras + i)
        cameras[i] = order_[(start + last) % num_cameras];
    }
    std::sort(cameras, cameras + length);
    for (int i = 0; i < length; ++i) {
      scene_.point_indices[first_observation + i] = point;
      scene_.pixels[first_observation + i] =
          Observe(scene_.camera(cameras[i]), position);
    }
  }

 private:
  std::int64_t Below(std::int64_t bound) {
    return std::uniform_int_distribution<std::int64_t>(0, bound - 1)(random_);
  }

  // The true cameras have no distortion.
  Pixel Observe(const double* camera, const double* point) {
    double p[3];
    ceres::AngleAxisRotatePoint(camera, point, p);
    for (int k = 0; k < 3; ++k) p[k] += camera[BalScene::kTranslation + k];
    const double scale = -camera[BalScene::kFocalLength] / p[2];
    const double sigma =
        Uniform(0, 1, random_) < kOutlierRate ? kOutlierPixels : kNoisePixels;
    return {scale * p[0] + sigma * normal_(random_),
            scale * p[1] + sigma * normal_(random_)};
  }

  const SyntheticShape& shape_;
  const std::vector<std::int32_t>& order_;
  std::mt19937_64 random_;
  std::normal_distribution<double> normal_;
  BalScene& scene_;
};

// Gives each camera a wrong focal length, and the distance that nearly hides
// it. As in real data, this is the error that takes more than a step or two.
void MisjudgeZoom(const SyntheticShape& shape, std::uint32_t seed,
                  BalScene* scene) {
  std::mt19937_64 random = RandomGenerator(seed, kZooms);
  for (std::int64_t i = 0; i < scene->num_cameras(); ++i) {
    double* camera = scene->camera(i);
    const Vector3 center = CameraCenter(camera);
    const double distance =
        std::hypot(shape.is_chain ? 0 : center[0], center[2]);
    const double error = shape.has_one_lens
                             ? kMaxZoomError / 2
                             : Uniform(-kMaxZoomError, kMaxZoomError, random);
    camera[BalScene::kFocalLength] *= 1 + error;
    camera[BalScene::kTranslation + 2] -= error * distance;
  }
}

}  // namespace

std::optional<SyntheticShape> ParseSyntheticShape(const std::string& name) {
  for (const auto& [known, shape] : kNamedShapes)
    if (strcasecmp(name.c_str(), known) == 0) return shape;
  std::vector<std::int64_t> counts;
  for (const std::string& part : Split(name, 'x'))
    counts.push_back(ParseNumber<std::int64_t>(part).value_or(0));
  if (counts.size() != 3 || *std::min_element(counts.begin(), counts.end()) < 1)
    return std::nullopt;
  // Between Trafalgar's and Venice's proportions.
  const double mean = static_cast<double>(counts[2]) / counts[1];
  const double longest = std::min({20 * mean, 1.0 * counts[0], 1e9});
  return SyntheticShape{{counts[0], counts[1], counts[2]},
                        mean,
                        static_cast<int>(longest),
                        0.2,
                        false};
}

SyntheticShape Scaled(SyntheticShape shape, double factor) {
  constexpr std::int64_t kFewCameras = 8;
  constexpr std::int64_t kFewPoints = 100;
  SceneSize& size = shape.size;
  const auto scale = [&](std::int64_t count, std::int64_t few) {
    return std::max<std::int64_t>(std::llround(factor * count),
                                  std::min(count, few));
  };
  const double mean = 1.0 * size.num_observations / size.num_points;
  size.num_cameras =
      scale(size.num_cameras,
            std::max<std::int64_t>(kFewCameras, std::llround(mean) + 1));
  size.num_points = scale(size.num_points, kFewPoints);
  size.num_observations = std::llround(mean * size.num_points);
  shape.max_track_length = static_cast<int>(
      std::min<std::int64_t>(shape.max_track_length, size.num_cameras));
  return shape;
}

double NoiseVariance() {
  return (1 - kOutlierRate) * kNoisePixels * kNoisePixels +
         kOutlierRate * kOutlierPixels * kOutlierPixels;
}

BalScene GenerateScene(const SyntheticShape& shape, std::uint32_t seed,
                       int num_threads) {
  constexpr std::int64_t kPointsPerPart = 4096;
  const SceneSize& size = shape.size;
  if (const std::string reason = size.WhyTooLarge(); !reason.empty())
    throw std::invalid_argument(reason);
  if (size.num_observations < kMinTrackLength * size.num_points ||
      size.num_observations > shape.max_track_length * size.num_points) {
    throw std::invalid_argument(
        "no scene has " + size.ToString() +
        ": each point is seen twice or more, and at most once by each camera");
  }

  BalScene scene;
  std::vector<std::int32_t> order;
  std::vector<std::int32_t> starts(size.num_points + 1);
  const std::function<void()> preparations[] = {
      [&] {
        const std::vector<std::int32_t> lengths = TrackLengths(shape, seed);
        std::partial_sum(lengths.begin(), lengths.end(), starts.begin() + 1);
      },
      [&] { scene.pixels.resize(size.num_observations); },
      [&] { scene.camera_indices.resize(size.num_observations); },
      [&] { scene.point_indices.resize(size.num_observations); },
      [&] { scene.points.resize(3 * size.num_points); },
      [&] { order = PlaceCameras(shape, seed, &scene); }};
  internal::ParallelFor(num_threads, std::size(preparations),
                        [&](std::int64_t i, int) { preparations[i](); });

  internal::ParallelForRanges(
      num_threads, size.num_points, kPointsPerPart,
      [&](std::int64_t begin, std::int64_t end) {
        TrackMaker maker(shape, order,
                         RandomGenerator(seed, kTracks, begin / kPointsPerPart),
                         &scene);
        for (auto i = static_cast<std::int32_t>(begin); i < end; ++i)
          maker.Add(i, starts[i], starts[i + 1] - starts[i]);
      });

  MisjudgeZoom(shape, seed, &scene);
  Perturbation error = kStartingError;
  error.seed = ~seed;  // Unlike any noise that the user adds with this seed.
  Perturb(error, num_threads, &scene);
  return scene;
}

}  // namespace ceres_gpu::examples
