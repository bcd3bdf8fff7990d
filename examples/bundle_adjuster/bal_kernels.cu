#include "bundle_adjuster/bal_error.h"
#include "ceres_gpu/register_functor.cuh"

CERES_GPU_REGISTER_FUNCTOR(ceres_gpu::examples::BalAngleAxisError, 2, 9, 3);
CERES_GPU_REGISTER_FUNCTOR(ceres_gpu::examples::BalQuaternionError, 2, 10, 3);
