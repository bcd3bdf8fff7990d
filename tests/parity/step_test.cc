// Evaluation, steps and the trust region, beside Ceres.

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "ceres/line_manifold.h"
#include "ceres/loss_function.h"
#include "ceres/manifold.h"
#include "ceres/sphere_manifold.h"
#include "parity/comparison.h"
#include "parity/small_problems.h"

namespace ceres_gpu::test {
namespace {

BACKEND_TEST_SUITE(Evaluation);
BACKEND_TEST_SUITE(Step);
BACKEND_TEST_SUITE(Bounds);

constexpr double kStartX = -1.2;
const std::vector<double> kValleyStart = {kStartX, 1.0};

// A line whose Plus fails to the right of a wall.
class WalledLine : public ceres::Manifold {
 public:
  int AmbientSize() const override { return 1; }
  int TangentSize() const override { return 1; }
  bool Plus(const double* x, const double* delta, double* sum) const override {
    *sum = *x + kSlope * *delta;
    return *sum <= kWall;
  }
  bool PlusJacobian(const double*, double* jacobian) const override {
    *jacobian = kSlope;
    return true;
  }
  bool Minus(const double*, const double*, double*) const override {
    return false;
  }
  bool MinusJacobian(const double*, double*) const override { return false; }

 private:
  // Small, so that the step along the gradient stays on this side of the wall.
  static constexpr double kSlope = 1e-3;
  static constexpr double kWall = 0.2;
};

bool HasRejectedCandidateOfInfiniteCost(const Scene& scene) {
  const auto& rows = scene.summary.iterations;
  return std::any_of(rows.begin(), rows.end(), [](const auto& row) {
    return row.step_is_valid && !row.step_is_successful && row.cost == DBL_MAX;
  });
}

TEST_P(Evaluation, ConstantBlocksGetNoJacobian) {
  const auto scene = ExpectParity([](Scene& s) {
    AddValley(s, [](double, double*, double** J) { return !J || !J[1]; });
    s.problem.SetParameterBlockConstant(s.block(1));
  });
  EXPECT_EQ(scene->summary.termination_type, ceres::CONVERGENCE);
}

TEST_P(Evaluation, AnyUnusableOutputAtTheStartIsAFailure) {
  const LambdaCost::Function faults[] = {
      [](auto, double* r, double** J) { return *r = **J = 1, false; },
      [](auto, double* r, double** J) { return *r = NAN, **J = 1, true; },
      [](auto, double* r, double** J) { return *r = HUGE_VAL, **J = 1, true; },
      [](auto, double* r, double** J) { return *r = 1, **J = NAN, true; },
      [](auto, double* r, double**) { return *r = 1, true; },
      [](auto, double*, double** J) { return **J = 1, true; }};
  for (const auto& fault : faults) {
    const auto scene = ExpectParity([&](Scene& s) {
      AddValley(s);
      const auto cost = [&](const double* const* x, double* r, double** J) {
        double unwanted = 0, *no_jacobian = &unwanted;
        return fault(x, r, J ? J : &no_jacobian);
      };
      s.problem.AddResidualBlock(new LambdaCost(1, {1}, cost), nullptr,
                                 s.block(0));
    });
    EXPECT_EQ(scene->summary.termination_type, ceres::FAILURE);
    EXPECT_EQ(scene->Values(), kValleyStart);
  }
}

TEST_P(Evaluation, EveryLossCorrectsTheTangentJacobian) {
  for (int kind = 0; kind < kNumLosses; ++kind) {
    SCOPED_TRACE(kind);
    ExpectParity([=](Scene& s) {
      AddSmallBundle(s, [=] { return MakeLoss(kind); });
      s.problem.SetManifold(s.block(0), new ceres::QuaternionManifold);
      s.problem.SetManifold(s.block(6), new ceres::SubsetManifold(2, {0}));
      s.options.initial_trust_region_radius = 10;
      s.options.max_num_iterations = 5;
    });
  }
}

TEST_P(Evaluation, AZeroResidualUnderAConvexLossIsScaledOnly) {
  ExpectParity([](Scene& s) {
    AddValley(s);
    const auto zero_at_start = [](const double* const* x, double* r,
                                  double** J) {
      if (J) **J = 1;
      return *r = **x - kStartX, true;
    };
    s.problem.AddResidualBlock(new LambdaCost(1, {1}, zero_at_start),
                               new ceres::TolerantLoss(1, 1), s.block(0));
  });
}

TEST_P(Evaluation, QuaternionsAreTurnedAndNotRenormalised) {
  const auto scene = ExpectParity([](Scene& s) {
    AddSmallBundle(s);
    Eigen::Map<Eigen::Vector4d>(s.block(0)) << 0, 0, 1.2, 1.6;
    s.problem.SetManifold(s.block(0), new ceres::QuaternionManifold);
    s.problem.SetManifold(s.block(1), new ceres::EigenQuaternionManifold);
    s.problem.SetManifold(s.block(2), new ceres::SphereManifold<4>);
    s.problem.SetManifold(s.block(3), new ceres::LineManifold<2>);
  });
  EXPECT_NEAR(Eigen::Map<Eigen::Vector4d>(scene->block(0)).norm(), 2, 1e-12);
}

TEST_P(Step, ColumnsAreScaledOnceOrNotAtAll) {
  for (bool jacobi_scaling : {true, false}) {
    ExpectParity([=](Scene& s) {
      AddValley(s);
      s.options.jacobi_scaling = jacobi_scaling;
      // The scale shows only where the diagonal is clamped.
      s.options.min_lm_diagonal = 2;
      s.options.max_lm_diagonal = 200;
      s.options.initial_trust_region_radius = 10;
    });
  }
}

TEST_P(Step, TheDampingDiagonalIsClamped) {
  ExpectParity([](Scene& s) {
    AddSmallBundle(s);
    s.options.min_lm_diagonal = 0.5;
    s.options.max_lm_diagonal = 0.6;
    s.options.initial_trust_region_radius = 1;
  });
}

TEST_P(Step, TheRadiusFollowsTheQualityOfEachStep) {
  const auto scene = ExpectParity([](Scene& s) { AddValley(s); });
  EXPECT_GT(scene->summary.num_unsuccessful_steps, 1);
  ExpectParity([](Scene& s) {
    AddValley(s);
    s.options.min_relative_decrease = 0.7;
    s.options.initial_trust_region_radius = 3;
    s.options.max_trust_region_radius = 500;
  });
}

TEST_P(Step, InvalidStepsAreRecordedUntilTooManyComeInARow) {
  for (int limit : {1, 5}) {
    const auto scene = ExpectParity([=](Scene& s) {
      // The normal equations overflow.
      AddValley(s, [](double, double*, double** J) {
        if (J) J[0][0] = J[1][0] = 1e200;
        return true;
      });
      s.options.jacobi_scaling = false;
      s.options.max_num_consecutive_invalid_steps = limit;
      s.AddCallback([&s](const ceres::IterationSummary& row) {
        s.trace.push_back(row.step_is_valid);
        return ceres::SOLVER_CONTINUE;
      });
    });
    EXPECT_EQ(scene->summary.termination_type, ceres::FAILURE);
    EXPECT_EQ(scene->summary.iterations.size(), limit);
  }
}

TEST_P(Step, AStepThatPromisesNoDecreaseIsInvalid) {
  const auto scene = ExpectParity([](Scene& s) {
    // The step is finite, but the change in the residual underflows.
    const auto flat = [](auto, double* r, double** J) {
      if (J) **J = 1e-200;
      return *r = 1e60, true;
    };
    s.problem.AddResidualBlock(new LambdaCost(1, {1}, flat), nullptr,
                               s.AddBlock({0.0}));
    s.options.gradient_tolerance = 0;
  });
  EXPECT_EQ(scene->summary.termination_type, ceres::FAILURE);
  EXPECT_EQ(scene->summary.iterations.size(), 5);
}

TEST_P(Step, ACandidateThatCannotBeEvaluatedIsRejected) {
  const Saboteur walls[] = {[](double x, double*, double**) { return x < 0.2; },
                            [](double x, double* r, double**) {
                              if (x >= 0.2) r[1] = NAN;
                              return true;
                            }};
  for (const Saboteur& wall : walls) {
    EXPECT_TRUE(HasRejectedCandidateOfInfiniteCost(*ExpectParity([&](Scene& s) {
      AddValley(s, wall);
      s.options.max_num_iterations = 20;
    })));
  }
}

TEST_P(Step, ACandidateThatPlusRefusesIsRejected) {
  EXPECT_TRUE(HasRejectedCandidateOfInfiniteCost(*ExpectParity([](Scene& s) {
    AddValley(s);
    s.problem.SetManifold(s.block(0), new WalledLine);
    s.options.max_num_iterations = 10;
  })));
}

TEST_P(Step, FailingEveryCandidateEndsAtTheLeastRadius) {
  const auto scene = ExpectParity([](Scene& s) {
    AddValley(s, [](double, double*, double** J) { return J != nullptr; });
    s.options.parameter_tolerance = 0;
    s.options.min_trust_region_radius = 1e-8;
  });
  EXPECT_EQ(scene->summary.termination_type, ceres::CONVERGENCE);
  EXPECT_EQ(scene->summary.num_unsuccessful_steps, 9);
  EXPECT_EQ(scene->Values(), kValleyStart);
}

TEST_P(Step, AJacobianThatFailsAtAnAcceptedPointIsAFailure) {
  const SceneBuilder builders[] = {
      [](Scene& s) {
        AddValley(s, [](double x, double*, double** J) { return !J || x < 0; });
      },
      [](Scene& s) {
        AddValley(s, [](double x, double*, double** J) {
          if (J && x >= 0) J[1][1] = NAN;
          return true;
        });
      }};
  for (const SceneBuilder& builder : builders) {
    const auto scene = ExpectParity(builder);
    EXPECT_EQ(scene->summary.termination_type, ceres::FAILURE);
    EXPECT_LT(scene->summary.final_cost, scene->summary.initial_cost);
    EXPECT_EQ(scene->Values(), kValleyStart);
  }
}

TEST_P(Step, NonmonotonicStepsMayRiseAndTheBestPointIsReturned) {
  bool ended_above_best = false;
  for (int patience : {1, 2, 5}) {
    for (int iterations : {6, 7, 8, 9, 10, 12, 50}) {
      const auto scene = ExpectParity([=](Scene& s) {
        AddValley(s);
        s.options.use_nonmonotonic_steps = true;
        s.options.max_consecutive_nonmonotonic_steps = patience;
        s.options.max_num_iterations = iterations;
      });
      const ceres::IterationSummary& last = scene->summary.iterations.back();
      ended_above_best |=
          last.step_is_successful && last.cost > scene->summary.final_cost;
    }
  }
  EXPECT_TRUE(ended_above_best);
}

void AddBoundedValley(Scene& scene, const Saboteur& saboteur = nullptr) {
  AddValley(scene, saboteur);
  scene.problem.SetParameterUpperBound(scene.block(0), 0, 0.5);
  scene.problem.SetParameterLowerBound(scene.block(1), 0, -0.5);
  scene.options.max_num_iterations = 20;
}

TEST_P(Bounds, EachStepGetsALineSearch) {
  const auto scene = ExpectParity([](Scene& s) { AddBoundedValley(s); });
  EXPECT_TRUE(scene->summary.is_constrained);
  EXPECT_GT(scene->summary.num_line_search_steps, 0);
  EXPECT_LE(*scene->block(0), 0.5);
}

TEST_P(Bounds, TheStartIsProjectedBeforeTheInitialCost) {
  const auto scene = ExpectParity([](Scene& s) {
    AddValley(s);
    s.problem.SetParameterLowerBound(s.block(0), 0, 0);
    s.options.max_num_iterations = 0;
  });
  EXPECT_EQ(scene->summary.initial_cost, 0.5 * (100 + 1 + 0.0625));
}

TEST_P(Bounds, TheLineSearchObeysItsOptions) {
  const SceneBuilder settings[] = {
      [](Scene& s) { s.options.max_num_line_search_step_size_iterations = 0; },
      [](Scene& s) { s.options.max_num_line_search_step_size_iterations = 1; },
      [](Scene& s) {
        s.options.line_search_sufficient_function_decrease = 0.45;
      },
      [](Scene& s) { s.options.max_line_search_step_contraction = 0.5; },
      [](Scene& s) { s.options.min_line_search_step_contraction = 0.05; },
      [](Scene& s) { s.options.min_line_search_step_size = 0.5; },
      [](Scene& s) {
        s.options.line_search_interpolation_type = ceres::BISECTION;
      },
      [](Scene& s) {
        s.options.line_search_interpolation_type = ceres::QUADRATIC;
      }};
  for (const SceneBuilder& set : settings) {
    SCOPED_TRACE(&set - settings);
    ExpectParity([&](Scene& s) {
      AddBoundedValley(s);
      set(s);
    });
  }
}

TEST_P(Bounds, TheLineSearchHalvesAfterAFailedEvaluation) {
  ExpectParity([](Scene& s) {
    AddBoundedValley(s, [](double x, double*, double**) { return x < 0.2; });
    s.options.max_num_iterations = 10;
  });
}

TEST_P(Bounds, TheGradientIsProjectedOntoThem) {
  const auto scene = ExpectParity([](Scene& s) {
    AddValley(s);
    s.problem.SetParameterUpperBound(s.block(0), 0, kStartX);
    s.problem.SetParameterUpperBound(s.block(1), 0, 1.0);
  });
  EXPECT_EQ(scene->summary.iterations.at(0).gradient_norm, 0);
  EXPECT_EQ(scene->summary.termination_type, ceres::CONVERGENCE);
}

TEST_P(Bounds, TheyApplyInAmbientCoordinatesAfterPlus) {
  ExpectParity([](Scene& s) {
    AddSmallBundle(s);
    s.problem.SetManifold(s.block(0), new ceres::QuaternionManifold);
    s.problem.SetManifold(s.block(1), new ceres::SubsetManifold(4, {0}));
    for (int camera : {0, 1}) {
      s.problem.SetParameterLowerBound(s.block(camera), 3, 0.5);
    }
    s.options.max_num_iterations = 5;
  });
}

}  // namespace
}  // namespace ceres_gpu::test
