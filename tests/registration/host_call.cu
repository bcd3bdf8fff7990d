// Must not compile: from a header of the user's own, the host call is an error.

#define CERES_GPU_TEST_AS_USER_HEADER

#include "ceres_gpu/register_functor.cuh"
#include "parity/system_header_functor.h"

CERES_GPU_REGISTER_EVALUATOR(ceres_gpu::test::HiddenHostCall::Evaluator);
