#include "bundle_adjuster/colmap_file.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <list>
#include <stdexcept>
#include <unordered_map>

#include "bundle_adjuster/colmap_records.h"

namespace ceres_gpu::examples {
namespace {

namespace fs = std::filesystem;
using std::to_string;
using Model = ColmapModel;

constexpr NamedValue kCameraSensor = {0, "CAMERA"};

std::string FilePath(const std::string& folder, const char* stem,
                     bool is_binary) {
  return fs::path(folder) / (stem + std::string(is_binary ? ".bin" : ".txt"));
}

int CountMainFiles(const std::string& folder, bool is_binary) {
  int count = 0;
  for (const char* stem : {"cameras", "images", "points3D"})
    count += fs::exists(FilePath(folder, stem, is_binary));
  return count;
}

NamedValue NameOf(const LensInfo& info) {
  return {static_cast<std::int32_t>(info.lens), info.name};
}

class ModelReader {
 public:
  ModelReader(std::string folder, bool is_binary) : folder_(std::move(folder)) {
    model_.is_binary = is_binary;
  }

  Model Read() && {
    ReadFile("cameras", &ModelReader::ReadCamera);
    ReadFile("images", &ModelReader::ReadImage);
    ReadFile("points3D", &ModelReader::ReadPoint);
    CheckKeypointsAreInTracks();
    if (fs::exists(Path("rigs")) || fs::exists(Path("frames"))) {
      ReadFile("rigs", &ModelReader::ReadRig);
      ReadFile("frames", &ModelReader::ReadFrame);
      if (model_.frames.size() != model_.images.size())
        throw std::runtime_error(Path("frames") +
                                 ": not every image has a frame");
    }
    return std::move(model_);
  }

 private:
  // From an id to the position of its record.
  using Index = std::unordered_map<std::int64_t, std::size_t>;

  std::string Path(const char* stem) const {
    return FilePath(folder_, stem, model_.is_binary);
  }

  void ReadFile(const char* stem, void (ModelReader::*read)(RecordReader&)) {
    RecordReader in(Path(stem), model_.is_binary);
    while (in.NextRecord()) (this->*read)(in);
  }

  template <class Id>
  static Id ReadNewId(RecordReader& in, const char* what, Index& index) {
    const auto id = in.Read<Id>(what);
    if (!index.emplace(id, index.size()).second)
      in.Fail(std::string(what) + " is " + to_string(id) +
              " for the second time");
    return id;
  }

  std::size_t Find(const RecordReader& in, const char* kind, std::int64_t id,
                   const Index& index, const char* stem) const {
    const auto found = index.find(id);
    if (found == index.end())
      in.Fail(kind + (" " + to_string(id)) + " is not in " + Path(stem));
    return found->second;
  }

  std::uint32_t ReadCameraId(RecordReader& in) const {
    const auto id = in.Read<std::uint32_t>("a camera id");
    Find(in, "camera", id, cameras_, "cameras");
    return id;
  }

  static Model::Pose ReadPose(RecordReader& in) {
    Model::Pose pose;
    double length = 0;
    for (double& value : pose.rotation) {
      value = in.Read<double>("a value of a quaternion");
      length = std::hypot(length, value);
    }
    if (!std::isnormal(length)) in.Fail("the quaternion is no rotation");
    for (double& value : pose.rotation) value /= length;
    for (double& value : pose.translation)
      value = in.Read<double>("a value of a translation");
    return pose;
  }

  void ReadCamera(RecordReader& in) {
    std::vector<NamedValue> names;
    for (const LensInfo& info : kLenses) names.push_back(NameOf(info));
    Model::Camera& camera = model_.cameras.emplace_back();
    camera.id = ReadNewId<std::uint32_t>(in, "a camera id", cameras_);
    const LensInfo& info =
        kLenses[in.ReadEnum(names, "a supported camera model")];
    camera.lens = info.lens;
    camera.width = in.Read<std::uint64_t>("a width");
    camera.height = in.Read<std::uint64_t>("a height");
    camera.parameters.resize(info.num_parameters());
    for (double& value : camera.parameters)
      value = in.Read<double>("a camera parameter");
  }

  void ReadImage(RecordReader& in) {
    Model::Image& image = model_.images.emplace_back();
    image.id = ReadNewId<std::uint32_t>(in, "an image id", images_);
    image.pose = ReadPose(in);
    image.camera_id = ReadCameraId(in);
    image.name = in.ReadName();
    in.NextLineOfRecord();
    image.keypoints.resize(
        in.ReadListSize(3, sizeof(Model::Keypoint), "the number of keypoints"));
    for (Model::Keypoint& keypoint : image.keypoints) {
      keypoint.pixel.x = in.Read<double>("a keypoint's x");
      keypoint.pixel.y = in.Read<double>("a keypoint's y");
      keypoint.point_id = in.Read<std::int64_t>("a keypoint's point id");
    }
    is_in_track_.emplace_back(image.keypoints.size());
  }

  void ReadPoint(RecordReader& in) {
    Model::Point& point = model_.points.emplace_back();
    point.id = ReadNewId<std::int64_t>(in, "a point id", points_);
    if (point.id < 0) in.Fail("a point id is negative");
    for (double& value : point.position)
      value = in.Read<double>("a coordinate");
    for (auto& value : point.color)
      value = in.Read<std::uint8_t>("a colour (0 to 255)");
    point.error = in.Read<double>("a point's error");
    point.track.resize(
        in.ReadListSize(2, sizeof(Model::TrackElement), "a track's length"));
    for (auto& [image_id, keypoint] : point.track) {
      image_id = in.Read<std::uint32_t>("a track's image id");
      keypoint = in.Read<std::uint32_t>("a track's keypoint index");
      const std::size_t image = Find(in, "image", image_id, images_, "images");
      const auto& keypoints = model_.images[image].keypoints;
      const char* fault = keypoint >= keypoints.size() ? ", which is not in "
                          : keypoints[keypoint].point_id != point.id
                              ? ", which is not that point's in "
                          : is_in_track_[image][keypoint]
                              ? " twice; it stands once in "
                              : nullptr;
      if (fault != nullptr) {
        in.Fail("point " + to_string(point.id) + " lists keypoint " +
                to_string(keypoint) + " of image " + to_string(image_id) +
                fault + Path("images"));
      }
      is_in_track_[image][keypoint] = true;
    }
  }

  void CheckKeypointsAreInTracks() const {
    for (std::size_t i = 0; i < model_.images.size(); ++i) {
      const Model::Image& image = model_.images[i];
      for (std::size_t k = 0; k < image.keypoints.size(); ++k) {
        const std::int64_t id = image.keypoints[k].point_id;
        if (id == Model::kNoPoint || is_in_track_[i][k]) continue;
        throw std::runtime_error(Path("points3D") + ": there is no point " +
                                 to_string(id) + " with keypoint " +
                                 to_string(k) + " of image " +
                                 to_string(image.id) + " in its track, as " +
                                 Path("images") + " says; is it truncated?");
      }
    }
  }

  // Reads the count of a rig's or frame's sensors, and the one sensor.
  std::uint32_t ReadOnlyCamera(RecordReader& in) const {
    const auto count = in.Read<std::uint32_t>("the number of sensors");
    if (count != 1) {
      in.Fail("only rigs of one camera are supported, not of " +
              to_string(count) + " sensors");
    }
    in.ReadEnum({kCameraSensor}, "a sensor type");
    return ReadCameraId(in);
  }

  void ReadRig(RecordReader& in) {
    Model::Rig& rig = model_.rigs.emplace_back();
    rig.id = ReadNewId<std::uint32_t>(in, "a rig id", rigs_);
    rig.camera_id = ReadOnlyCamera(in);
  }

  void ReadFrame(RecordReader& in) {
    Model::Frame& frame = model_.frames.emplace_back();
    frame.id = ReadNewId<std::uint32_t>(in, "a frame id", frames_);
    frame.rig_id = in.Read<std::uint32_t>("a rig id");
    Find(in, "rig", frame.rig_id, rigs_, "rigs");
    const Model::Pose pose = ReadPose(in);
    frame.camera_id = ReadOnlyCamera(in);
    const auto id = ReadNewId<std::int64_t>(in, "an image id", framed_images_);
    Model::Image& image =
        model_.images[Find(in, "image", id, images_, "images")];
    frame.image_id = image.id;
    image.pose = pose;
  }

  std::string folder_;
  Model model_;
  Index cameras_, images_, points_, rigs_, frames_, framed_images_;
  std::vector<std::vector<bool>> is_in_track_;
};

void WritePose(const Model::Pose& pose, RecordWriter& out) {
  for (const double value : pose.rotation) out.Write(value);
  for (const double value : pose.translation) out.Write(value);
}

void WriteOnlyCamera(std::uint32_t camera_id, RecordWriter& out) {
  out.Write(std::uint32_t{1});
  out.WriteEnum(kCameraSensor);
  out.Write(camera_id);
}

void WriteCamera(const Model::Camera& camera, RecordWriter& out) {
  out.Write(camera.id);
  out.WriteEnum(NameOf(kLenses[IndexOf(camera.lens)]));
  out.Write(camera.width);
  out.Write(camera.height);
  for (const double value : camera.parameters) out.Write(value);
}

void WriteImage(const Model::Image& image, RecordWriter& out) {
  out.Write(image.id);
  WritePose(image.pose, out);
  out.Write(image.camera_id);
  out.WriteName(image.name);
  out.EndLine();
  out.WriteListSize(image.keypoints.size());
  for (const Model::Keypoint& keypoint : image.keypoints) {
    out.Write(keypoint.pixel.x);
    out.Write(keypoint.pixel.y);
    out.Write(keypoint.point_id);
  }
}

void WritePoint(const Model::Point& point, RecordWriter& out) {
  out.Write(point.id);
  for (const double value : point.position) out.Write(value);
  for (const std::uint8_t value : point.color) out.Write(value);
  out.Write(point.error);
  out.WriteListSize(point.track.size());
  for (const Model::TrackElement& element : point.track) {
    out.Write(element.image_id);
    out.Write(element.keypoint);
  }
}

void WriteRig(const Model::Rig& rig, RecordWriter& out) {
  out.Write(rig.id);
  WriteOnlyCamera(rig.camera_id, out);
}

void WriteFiles(const Model& model, const std::string& folder) {
  std::list<RecordWriter> files;
  const auto write = [&](const char* stem, const char* columns,
                         const auto& records, const auto& write_record) {
    RecordWriter& out =
        files.emplace_back(FilePath(folder, stem, model.is_binary),
                           model.is_binary, columns, records.size());
    for (const auto& record : records) {
      write_record(record, out);
      out.EndLine();
    }
    out.file().Close();
  };
  write("cameras", "id model width height parameters...", model.cameras,
        WriteCamera);
  write("images",
        "id qw qx qy qz tx ty tz camera name; next line: (x y point)...",
        model.images, WriteImage);
  write("points3D", "id x y z r g b error (image keypoint)...", model.points,
        WritePoint);
  if (!model.frames.empty()) {
    std::unordered_map<std::uint32_t, Model::Pose> poses;
    for (const Model::Image& image : model.images) poses[image.id] = image.pose;
    write("rigs", "id 1 CAMERA camera", model.rigs, WriteRig);
    write("frames", "id rig qw qx qy qz tx ty tz 1 CAMERA camera image",
          model.frames, [&](const Model::Frame& frame, RecordWriter& out) {
            out.Write(frame.id);
            out.Write(frame.rig_id);
            WritePose(poses.at(frame.image_id), out);
            WriteOnlyCamera(frame.camera_id, out);
            out.Write(std::int64_t{frame.image_id});
          });
  }
  for (RecordWriter& out : files) out.file().Commit();
}

// Creates a folder and its parents, and takes back those that stay empty.
class TentativeFolder {
 public:
  explicit TentativeFolder(const std::string& folder) {
    for (auto path = fs::absolute(folder); !fs::exists(path);
         path = path.parent_path())
      created_.push_back(path);
    std::error_code error;
    fs::create_directories(folder, error);
    if (error)
      throw std::system_error(error, "cannot create the folder " + folder);
  }
  TentativeFolder(const TentativeFolder&) = delete;
  TentativeFolder& operator=(const TentativeFolder&) = delete;
  ~TentativeFolder() {
    std::error_code is_not_empty;
    for (const fs::path& path : created_) fs::remove(path, is_not_empty);
  }

 private:
  std::vector<fs::path> created_;
};

}  // namespace

ColmapModel ReadColmapModel(const std::string& folder) {
  const int num_binary = CountMainFiles(folder, /*is_binary=*/true);
  const int num_text = CountMainFiles(folder, /*is_binary=*/false);
  if (num_binary + num_text == 0) {
    throw std::runtime_error(
        folder +
        " has no COLMAP model (cameras, images and points3D, as .bin "
        "or .txt); COLMAP puts its own in a folder such as sparse/0");
  }
  return ModelReader(folder, num_binary >= num_text).Read();
}

void WriteColmapModel(const ColmapModel& model, const std::string& folder) {
  const TentativeFolder tentative(folder);
  WriteFiles(model, folder);
}

void CheckColmapFolder(const ColmapModel& model, const std::string& folder) {
  const TentativeFolder tentative(folder);
  CheckWritable(FilePath(folder, "cameras", model.is_binary));
  const auto refuse = [&](const char* stem, bool is_binary) {
    const std::string path = FilePath(folder, stem, is_binary);
    if (!fs::exists(path)) return;
    throw std::runtime_error(
        "COLMAP would read " + path +
        ", which is of another model; choose another --output");
  };
  if (!model.is_binary && CountMainFiles(folder, /*is_binary=*/true) == 3)
    refuse("cameras", /*is_binary=*/true);
  if (model.frames.empty()) refuse("frames", model.is_binary);
}

}  // namespace ceres_gpu::examples
