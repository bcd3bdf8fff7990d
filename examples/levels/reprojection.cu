#include "ceres_gpu/register_functor.cuh"
#include "reprojection.h"

CERES_GPU_REGISTER_FUNCTOR(Reprojection, 2, 6, 3);
