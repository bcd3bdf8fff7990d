#include <algorithm>
#include <cfloat>
#include <map>
#include <unordered_map>

#include "bundle_adjuster/colmap_error.h"
#include "bundle_adjuster/colmap_file.h"
#include "bundle_adjuster/error_type.h"
#include "bundle_adjuster/reconstruction.h"

namespace ceres_gpu::examples {
namespace {

using Role = Adjustment::Role;

// What depends on a lens at compile time.
struct LensFunctions {
  ErrorType error_type;
  double (*distance)(const ColmapModel::Pose& pose, const Vector3& point,
                     const double* camera, Pixel observed);
};

template <Lens kLens>
LensFunctions MakeLensFunctions() {
  using Error = ColmapError<kLens>;
  return {MakeErrorType<Error, 4, 3, 3, Error::kNumParameters>(),
          [](const ColmapModel::Pose& pose, const Vector3& point,
             const double* camera, Pixel observed) {
            double residuals[2];
            Error{observed}(pose.rotation.data(), pose.translation.data(),
                            point.data(), camera, residuals);
            return std::hypot(residuals[0], residuals[1]);
          }};
}

template <std::size_t... kIndices>
const LensFunctions& FunctionsOf(Lens lens, std::index_sequence<kIndices...>) {
  static const LensFunctions all[] = {
      MakeLensFunctions<kLenses[kIndices].lens>()...};
  return all[IndexOf(lens)];
}

const LensFunctions& FunctionsOf(Lens lens) {
  return FunctionsOf(lens, std::make_index_sequence<kLenses.size()>());
}

bool IsInFront(const ColmapModel::Pose& pose, const Vector3& point) {
  double rotated[3];
  ceres::UnitQuaternionRotatePoint(pose.rotation.data(), point.data(), rotated);
  return rotated[2] + pose.translation[2] >= DBL_EPSILON;
}

// From each record's id to its position.
template <class Record>
auto IndexById(const std::vector<Record>& records) {
  std::unordered_map<decltype(Record::id), std::int32_t> index(records.size());
  for (const Record& record : records) index.emplace(record.id, index.size());
  return index;
}

// The solver wants blocks of one size and manifold side by side, so it works on
// copies of the model's values.
class BlockArray {
 public:
  // Returns the block's index.
  template <class Values>
  std::int32_t Add(Values& original) {
    originals_.push_back(original.data());
    values_.insert(values_.end(), original.begin(), original.end());
    block_size_ = static_cast<int>(original.size());
    return static_cast<std::int32_t>(originals_.size() - 1);
  }

  Adjustment::BlocksId AddTo(
      Adjustment* adjustment, Role role,
      std::unique_ptr<ceres::Manifold> manifold = nullptr) {
    return id_ = adjustment->AddBlocks(role, values_, block_size_,
                                       std::move(manifold));
  }
  Adjustment::BlocksId id() const { return id_; }

  void CopyBack() const {
    for (std::size_t i = 0; i < originals_.size(); ++i)
      std::copy_n(&values_[i * block_size_], block_size_, originals_[i]);
  }

 private:
  int block_size_ = 0;
  std::vector<double> values_;
  std::vector<double*> originals_;
  Adjustment::BlocksId id_;
};

class ColmapReconstruction final : public Reconstruction {
 public:
  explicit ColmapReconstruction(ColmapModel model)
      : model_(std::move(model)),
        camera_index_(IndexById(model_.cameras)),
        image_index_(IndexById(model_.images)) {}

  SceneSize size() const override {
    SceneSize size;
    size.num_cameras = model_.images.size();
    size.num_points = model_.points.size();
    for (const auto& point : model_.points)
      size.num_observations += point.track.size();
    return size;
  }

  PointCloud Cloud() const override {
    PointCloud cloud;
    for (const auto& image : model_.images) {
      double camera[BalScene::kCameraSize] = {};
      ceres::QuaternionToAngleAxis(image.pose.rotation.data(), camera);
      std::copy_n(image.pose.translation.data(), 3,
                  camera + BalScene::kTranslation);
      cloud.camera_centers.push_back(CameraCenter(camera));
    }
    for (const auto& point : model_.points)
      cloud.points.push_back(point.position);
    return cloud;
  }

  std::string AddTo(Adjustment* adjustment) override {
    const std::int64_t num_used = CollectObservations();
    if (num_used == 0)
      throw std::runtime_error("the model has no point in front of its images");
    AddBlocks(adjustment);
    for (auto& [key, group] : groups_) {
      const auto [lens, is_second_image] = key;
      adjustment->AddErrors(
          FunctionsOf(lens).error_type, group.pixels,
          {{rotations_.id(), group.rotations},
           {translations_[is_second_image].id(), group.translations},
           {points_.id(), group.points},
           {cameras_[lens].id(), group.cameras}});
    }
    const std::int64_t num_left_out = size().num_observations - num_used;
    if (num_left_out == 0) return "";
    return std::to_string(num_left_out) +
           " observations are left out, of points that are behind an image";
  }

  void Update() override {
    points_.CopyBack();
    rotations_.CopyBack();
    for (const auto& entry : translations_) entry.second.CopyBack();
    for (const auto& entry : cameras_) entry.second.CopyBack();
  }

  void CheckWritable(const std::string& path) const override {
    CheckColmapFolder(model_, path);
  }

  void Write(const std::string& path) override {
    for (auto& point : model_.points) UpdateError(point);
    WriteColmapModel(model_, path);
  }

 private:
  // The observations whose blocks come from the same four arrays.
  struct Group {
    std::vector<Pixel> pixels;
    std::vector<std::int32_t> rotations, translations, points, cameras;
  };

  const ColmapModel::Image& ImageOf(
      const ColmapModel::TrackElement& element) const {
    return model_.images[image_index_.at(element.image_id)];
  }

  // As in COLMAP, an observation behind its image is left out, and so is a
  // point that this leaves with fewer than two.
  bool IsRefined(const ColmapModel::Point& point) const {
    const std::size_t num_in_front = std::count_if(
        point.track.begin(), point.track.end(), [&](const auto& element) {
          return IsInFront(ImageOf(element).pose, point.position);
        });
    return num_in_front >= 2 || num_in_front == point.track.size();
  }

  // Fills the arrays and groups image by image, as COLMAP does, and returns the
  // number of observations.
  std::int64_t CollectObservations() {
    std::unordered_map<std::int64_t, std::pair<std::int32_t, const Vector3*>>
        refined(model_.points.size());
    for (auto& point : model_.points) {
      if (IsRefined(point))
        refined[point.id] = {points_.Add(point.position), &point.position};
    }
    std::vector<std::int32_t> camera_blocks;
    for (auto& camera : model_.cameras)
      camera_blocks.push_back(cameras_[camera.lens].Add(camera.parameters));

    std::int64_t count = 0;
    for (auto& image : model_.images) {
      const std::int32_t camera = camera_index_.at(image.camera_id);
      const std::int32_t rotation = rotations_.Add(image.pose.rotation);
      const bool is_second = rotation == 1;
      const std::int32_t translation =
          translations_[is_second].Add(image.pose.translation);
      for (const auto& keypoint : image.keypoints) {
        const auto found = refined.find(keypoint.point_id);
        if (found == refined.end()) continue;
        const auto [point, position] = found->second;
        if (!IsInFront(image.pose, *position)) continue;
        Group& group = groups_[{model_.cameras[camera].lens, is_second}];
        group.pixels.push_back(keypoint.pixel);
        group.rotations.push_back(rotation);
        group.translations.push_back(translation);
        group.points.push_back(point);
        group.cameras.push_back(camera_blocks[camera]);
        ++count;
      }
    }
    return count;
  }

  void AddBlocks(Adjustment* adjustment) {
    const auto holding = [](int size, const std::vector<int>& constant) {
      return std::make_unique<ceres::SubsetManifold>(size, constant);
    };
    adjustment->SetConstant(
        rotations_.AddTo(adjustment, Role::kCamera,
                         std::make_unique<ceres::QuaternionManifold>()),
        0);
    for (auto& [is_second, array] : translations_) {
      array.AddTo(adjustment, Role::kCamera,
                  is_second ? holding(3, {0}) : nullptr);
      if (!is_second) adjustment->SetConstant(array.id(), 0);
    }
    for (auto& [lens, array] : cameras_) {
      const LensInfo& info = kLenses[IndexOf(lens)];
      const int principal_point = info.num_focal_lengths;
      array.AddTo(adjustment, Role::kCamera,
                  holding(info.num_parameters(),
                          {principal_point, principal_point + 1}));
    }
    points_.AddTo(adjustment, Role::kPoint);
  }

  void UpdateError(ColmapModel::Point& point) const {
    double sum = 0;
    for (const auto& element : point.track) {
      const auto& image = ImageOf(element);
      const auto& camera = model_.cameras[camera_index_.at(image.camera_id)];
      sum += FunctionsOf(camera.lens)
                 .distance(image.pose, point.position, camera.parameters.data(),
                           image.keypoints[element.keypoint].pixel);
    }
    const double mean = sum / point.track.size();
    if (std::isfinite(mean)) point.error = mean;
  }

  ColmapModel model_;
  std::unordered_map<std::uint32_t, std::int32_t> camera_index_, image_index_;

  BlockArray points_, rotations_;
  // By whether it is the second image's, which has a manifold of its own.
  std::map<bool, BlockArray> translations_;
  std::map<Lens, BlockArray> cameras_;
  std::map<std::pair<Lens, bool>, Group> groups_;
};

}  // namespace

std::unique_ptr<Reconstruction> MakeColmapReconstruction(ColmapModel model) {
  return std::make_unique<ColmapReconstruction>(std::move(model));
}

}  // namespace ceres_gpu::examples
