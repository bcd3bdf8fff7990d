// A COLMAP model's folder: cameras, images and points3D, and from COLMAP 3.12
// on rigs and frames, each as .bin or .txt. Errors throw std::runtime_error,
// which names the file.

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_COLMAP_FILE_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_COLMAP_FILE_H_

#include <string>

#include "bundle_adjuster/colmap_model.h"

namespace ceres_gpu::examples {

// Prefers the binary files, as COLMAP does. In the result every id is unique
// and every reference holds, tracks and keypoints agree, and rotations have
// unit length.
ColmapModel ReadColmapModel(const std::string& folder);

// Creates the folder if need be. Replaces no file until all are on the disk.
void WriteColmapModel(const ColmapModel& model, const std::string& folder);

// Throws if the folder cannot be written, or holds files of another model that
// COLMAP would read instead of this one's or with them.
void CheckColmapFolder(const ColmapModel& model, const std::string& folder);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_COLMAP_FILE_H_
