#include "minimizer/trust_region.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

namespace ceres_gpu::internal {

void TrustRegionRadius::Accept(double step_quality) {
  radius_ = std::min(
      max_, radius_ / std::max(1.0 / 3, 1 - std::pow(2 * step_quality - 1, 3)));
  shrink_factor_ = 2;
}

void TrustRegionRadius::Reject() {
  radius_ /= shrink_factor_;
  shrink_factor_ *= 2;
}

StepJudge::StepJudge(double initial_cost, int max_nonmonotonic_steps)
    : max_nonmonotonic_steps_(max_nonmonotonic_steps),
      current_cost_(initial_cost),
      minimum_cost_(initial_cost),
      reference_{initial_cost},
      next_reference_{initial_cost} {}

double StepJudge::Quality(double cost, double model_cost_change) const {
  if (cost >= DBL_MAX) return -DBL_MAX;
  return std::max((current_cost_ - cost) / model_cost_change,
                  (reference_.cost - cost) /
                      (reference_.model_cost_change + model_cost_change));
}

void StepJudge::Accept(double cost, double model_cost_change) {
  current_cost_ = cost;
  reference_.model_cost_change += model_cost_change;
  next_reference_.model_cost_change += model_cost_change;
  const bool is_minimum = cost < minimum_cost_;
  if (is_minimum || cost > next_reference_.cost) next_reference_ = {cost};
  if (is_minimum) minimum_cost_ = cost;
  steps_since_minimum_ = is_minimum ? 0 : steps_since_minimum_ + 1;
  if (steps_since_minimum_ == max_nonmonotonic_steps_)
    reference_ = next_reference_;
}

}  // namespace ceres_gpu::internal
