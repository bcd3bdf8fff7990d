// Cameras and points from a BAL scene or a COLMAP model: what bundle_adjuster
// loads, refines and saves.

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_RECONSTRUCTION_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_RECONSTRUCTION_H_

#include <memory>
#include <string>
#include <vector>

#include "bundle_adjuster/adjustment.h"
#include "bundle_adjuster/bal_scene.h"
#include "bundle_adjuster/colmap_model.h"

namespace ceres_gpu::examples {

class Reconstruction {
 public:
  struct PointCloud {
    std::vector<Vector3> camera_centers;
    std::vector<Vector3> points;
  };

  virtual ~Reconstruction() = default;

  // A COLMAP image counts as a camera.
  virtual SceneSize size() const = 0;
  virtual PointCloud Cloud() const = 0;

  // Adds the blocks and residuals, which stay this object's. Call it once.
  // Returns a remark for the user, if there is something to say.
  virtual std::string AddTo(Adjustment* adjustment) = 0;
  // Takes over the adjustment's present values, for Cloud and Write.
  virtual void Update() = 0;

  // Throws if Write would fail for a reason that is known now.
  virtual void CheckWritable(const std::string& path) const = 0;
  // Writes in the format and the frame of the input. Call it last.
  virtual void Write(const std::string& path) = 0;
};

struct BalSettings {
  bool use_quaternions = false;
  bool use_manifolds = false;
  Perturbation perturbation;
  int num_threads = 1;
};

// Normalises and then perturbs the scene, in AddTo.
std::unique_ptr<Reconstruction> MakeBalReconstruction(
    BalScene scene, const BalSettings& settings);

// Refines what `colmap bundle_adjuster` does by default: points, poses, focal
// lengths and distortion, but no principal point. The first image's pose and
// the second's x translation are constant, which fixes the gauge.
std::unique_ptr<Reconstruction> MakeColmapReconstruction(ColmapModel model);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_RECONSTRUCTION_H_
