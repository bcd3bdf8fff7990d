// The scalar rules of a Levenberg-Marquardt trust region, as Ceres has them.

#ifndef CERES_GPU_INTERNAL_MINIMIZER_TRUST_REGION_H_
#define CERES_GPU_INTERNAL_MINIMIZER_TRUST_REGION_H_

namespace ceres_gpu::internal {

class TrustRegionRadius {
 public:
  TrustRegionRadius(double initial, double max) : radius_(initial), max_(max) {}

  double value() const { return radius_; }
  void Accept(double step_quality);
  // Each rejection in a row shrinks it twice as much as the one before.
  void Reject();

 private:
  double radius_;
  double max_;
  double shrink_factor_ = 2;
};

// A step's quality is its decrease of the cost over the model's. Non-monotonic
// steps may also measure both from an earlier reference point, and so climb a
// little (Conn, Gould and Toint, Trust-Region Methods, algorithm 10.1.2).
class StepJudge {
 public:
  // 0 allows no step that raises the cost.
  StepJudge(double initial_cost, int max_nonmonotonic_steps);

  double Quality(double cost, double model_cost_change) const;
  void Accept(double cost, double model_cost_change);

 private:
  struct Reference {
    double cost;
    // Summed over the steps since that point.
    double model_cost_change = 0;
  };

  int max_nonmonotonic_steps_;
  int steps_since_minimum_ = 0;
  double current_cost_;
  double minimum_cost_;
  Reference reference_;
  // The highest point since the minimum.
  Reference next_reference_;
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_MINIMIZER_TRUST_REGION_H_
