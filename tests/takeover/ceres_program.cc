// A program that knows nothing of ceres_gpu. It solves one small problem three
// times: through each of Ceres's two Solves, and by a method that is forwarded.

#include <cstdio>

#include "ceres/problem.h"
#include "ceres/sized_cost_function.h"
#include "ceres/solver.h"

namespace {

// The residuals x y - 6 and x - 2.
class Product : public ceres::SizedCostFunction<2, 1, 1> {
 public:
  bool Evaluate(const double* const* p, double* r, double** J) const override {
    const double x = *p[0], y = *p[1];
    r[0] = x * y - 6, r[1] = x - 2;
    if (J && J[0]) J[0][0] = y, J[0][1] = 1;
    if (J && J[1]) J[1][0] = x, J[1][1] = 0;
    return true;
  }
};

}  // namespace

extern "C" int SolveThreeTimes() {
  for (int round = 0; round < 3; ++round) {
    double x = 1, y = 1;
    ceres::Problem problem;
    problem.AddResidualBlock(new Product, nullptr, &x, &y);
    ceres::Solver::Options options;
    options.linear_solver_type = ceres::DENSE_SCHUR;
    if (round > 0) options.dense_linear_algebra_library_type = ceres::LAPACK;
    if (round == 2) options.trust_region_strategy_type = ceres::DOGLEG;
    ceres::Solver::Summary summary;
    if (round == 1) {
      ceres::Solver().Solve(options, &problem, &summary);
    } else {
      ceres::Solve(options, &problem, &summary);
    }
    std::printf("%.4f %.4f %s\n", x, y,
                ceres::TerminationTypeToString(summary.termination_type));
  }
  return 0;
}

int main() { return SolveThreeTimes(); }
