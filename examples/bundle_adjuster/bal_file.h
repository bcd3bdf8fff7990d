// The BAL text format, plain, .gz or .bz2. Its values, separated by any white
// space, are:
//
//   the numbers of cameras, points and observations
//   per observation: camera index, point index, x, y
//   9 values per camera, and 3 per point

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_BAL_FILE_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_BAL_FILE_H_

#include <functional>
#include <string>

#include "bundle_adjuster/bal_scene.h"

namespace ceres_gpu::examples {

// Throws std::runtime_error, as "file:line: cause", at the file's first fault.
// Memory grows with what the file holds, not with what its header promises.
// `on_progress` hears now and then what percentage has been read.
BalScene ReadBalFile(const std::string& path, int num_threads,
                     const std::function<void(int)>& on_progress = nullptr);

// Writes atomically, with the digits that read back exactly.
void WriteBalFile(const BalScene& scene, const std::string& path,
                  int num_threads);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_BAL_FILE_H_
