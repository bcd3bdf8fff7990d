// Everything that a program needs to solve with ceres_gpu. Functors for the
// device also need autodiff_cost_function.h and register_functor.cuh.

#ifndef CERES_GPU_CERES_GPU_H_
#define CERES_GPU_CERES_GPU_H_

#include "ceres_gpu/array_problem.h"
#include "ceres_gpu/dense_cholesky.h"
#include "ceres_gpu/device.h"
#include "ceres_gpu/solver.h"

#endif  // CERES_GPU_CERES_GPU_H_
