#include "bundle_adjuster/ply_file.h"

#include "bundle_adjuster/text.h"
#include "bundle_adjuster/text_file.h"

namespace ceres_gpu::examples {

void WritePlyFile(const Reconstruction::PointCloud& cloud,
                  const std::string& path, int num_threads) {
  TextFileWriter writer(path, num_threads);
  writer.Write(
      "ply\nformat ascii 1.0\nelement vertex " +
      std::to_string(cloud.camera_centers.size() + cloud.points.size()) +
      "\nproperty float x\nproperty float y\nproperty float z\n"
      "property uchar red\nproperty uchar green\nproperty uchar blue\n"
      "end_header\n");
  const auto write = [&](const std::vector<Vector3>& vertices,
                         const char* color) {
    writer.WriteEach(vertices.size(), [&](std::int64_t i, std::string& text) {
      for (const double value : vertices[i])
        AppendNumber(static_cast<float>(value), ' ', text);
      text += color;
    });
  };
  write(cloud.camera_centers, "0 255 0\n");
  write(cloud.points, "255 255 255\n");
  writer.Commit();
}

}  // namespace ceres_gpu::examples
