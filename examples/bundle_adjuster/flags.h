// The flags of bundle_adjuster that say how to solve. Those that it shares with
// Ceres's program of the same name have the same meanings and defaults. Bad
// values throw std::invalid_argument.

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_FLAGS_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_FLAGS_H_

#include <vector>

#include "bundle_adjuster/adjustment.h"
#include "common/command_line.h"

namespace ceres_gpu::examples {

std::vector<FlagGroup> SolveFlags();

// Everything but the library and the orderings. It never starts CUDA.
Adjustment::Run RunFromFlags();

// Sets the orderings that the flags ask for. Stock Ceres changes them, so every
// solve needs its own.
void SetOrderings(const Adjustment& adjustment, Adjustment::Run* run);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_FLAGS_H_
