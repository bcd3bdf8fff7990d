// Makes the cost function under nvcc too, so that the linker has two copies of
// the class to choose from.

#include "ceres_gpu/register_functor.cuh"
#include "parity/troublesome_functors.h"

using ceres_gpu::test::WalledValley;

CERES_GPU_REGISTER_FUNCTOR(WalledValley, 3, 1, 1);

template class ceres_gpu::EvaluatorCostFunction<WalledValley::Evaluator>;
