// Point clouds for viewers such as MeshLab.

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_PLY_FILE_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_PLY_FILE_H_

#include <string>

#include "bundle_adjuster/reconstruction.h"

namespace ceres_gpu::examples {

// Writes ASCII PLY atomically, with cameras green and points white.
void WritePlyFile(const Reconstruction::PointCloud& cloud,
                  const std::string& path, int num_threads);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_PLY_FILE_H_
