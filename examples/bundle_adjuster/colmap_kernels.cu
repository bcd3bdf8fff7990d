#include "bundle_adjuster/colmap_error.h"
#include "ceres_gpu/register_functor.cuh"

using ceres_gpu::examples::ColmapError;
using ceres_gpu::examples::Lens;

// The functor, then the sizes of its residual, rotation, translation, point and
// camera.
CERES_GPU_REGISTER_FUNCTOR(ColmapError<Lens::kSimplePinhole>, 2, 4, 3, 3, 3);
CERES_GPU_REGISTER_FUNCTOR(ColmapError<Lens::kPinhole>, 2, 4, 3, 3, 4);
CERES_GPU_REGISTER_FUNCTOR(ColmapError<Lens::kSimpleRadial>, 2, 4, 3, 3, 4);
CERES_GPU_REGISTER_FUNCTOR(ColmapError<Lens::kRadial>, 2, 4, 3, 3, 5);
CERES_GPU_REGISTER_FUNCTOR(ColmapError<Lens::kOpenCv>, 2, 4, 3, 3, 8);
CERES_GPU_REGISTER_FUNCTOR(ColmapError<Lens::kOpenCvFisheye>, 2, 4, 3, 3, 8);
CERES_GPU_REGISTER_FUNCTOR(ColmapError<Lens::kFullOpenCv>, 2, 4, 3, 3, 12);
CERES_GPU_REGISTER_FUNCTOR(ColmapError<Lens::kSimpleRadialFisheye>, 2, 4, 3, 3,
                           4);
CERES_GPU_REGISTER_FUNCTOR(ColmapError<Lens::kRadialFisheye>, 2, 4, 3, 3, 5);
CERES_GPU_REGISTER_FUNCTOR(ColmapError<Lens::kThinPrismFisheye>, 2, 4, 3, 3,
                           12);
