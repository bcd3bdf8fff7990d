// The commands of the program cec2022. Each throws on bad input.

#ifndef CERES_GPU_EXAMPLES_CEC2022_COMMANDS_H_
#define CERES_GPU_EXAMPLES_CEC2022_COMMANDS_H_

namespace ceres_gpu::examples {

void RunEvaluate();
void RunSolve();
void RunGenerate();
void RunBench();

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_CEC2022_COMMANDS_H_
