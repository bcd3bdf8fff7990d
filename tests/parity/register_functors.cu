#include "ceres_gpu/register_functor.cuh"
#include "parity/camera_models.h"
#include "parity/system_header_functor.h"
#include "parity/troublesome_functors.h"

namespace ceres_gpu::test {

CERES_GPU_REGISTER_FUNCTOR(SplitPose, 2, 4, 3, 3, 4);
CERES_GPU_REGISTER_FUNCTOR(SplitRig, 2, 4, 3, 4, 3, 3, 4);
CERES_GPU_REGISTER_ANALYTIC_FUNCTOR(ConstantPose, 2, 3, 4);
CERES_GPU_REGISTER_EVALUATOR(JoinedPose::Evaluator);
CERES_GPU_REGISTER_EVALUATOR(JoinedRig::Evaluator);
CERES_GPU_REGISTER_EVALUATOR(PositionPrior<6>::Evaluator);
CERES_GPU_REGISTER_EVALUATOR(PositionPrior<7>::Evaluator);
CERES_GPU_REGISTER_EVALUATOR(ScaledDirection::Evaluator);
CERES_GPU_REGISTER_EVALUATOR(AngleAxisPose::Evaluator);
CERES_GPU_REGISTER_EVALUATOR(AngleAxisRig::Evaluator);
CERES_GPU_REGISTER_EVALUATOR(PosePair::Evaluator);
CERES_GPU_REGISTER_EVALUATOR(WalledValley::Evaluator);
CERES_GPU_REGISTER_EVALUATOR(HiddenHostCall::Evaluator);

}  // namespace ceres_gpu::test
