// When a solve ends, what its callbacks see, and what it leaves behind.

#include <algorithm>
#include <string>

#include "ceres/evaluation_callback.h"
#include "ceres/loss_function.h"
#include "parity/comparison.h"
#include "parity/small_problems.h"

namespace ceres_gpu::test {
namespace {

BACKEND_TEST_SUITE(Termination);
BACKEND_TEST_SUITE(Callbacks);
BACKEND_TEST_SUITE(Summary);

SceneBuilder ValleyWith(const SceneBuilder& change) {
  return [=](Scene& scene) {
    AddValley(scene);
    change(scene);
  };
}

// Traces each iteration's number and the parameters, and gives `verdict` at
// iteration `last`.
void Watch(Scene& scene, int last = -1,
           ceres::CallbackReturnType verdict = ceres::SOLVER_CONTINUE) {
  scene.AddCallback([=, &scene](const ceres::IterationSummary& row) {
    scene.trace.push_back(row.iteration);
    scene.TraceValues();
    return row.iteration == last ? verdict : ceres::SOLVER_CONTINUE;
  });
}

class TracingEvaluationCallback : public ceres::EvaluationCallback {
 public:
  explicit TracingEvaluationCallback(Scene* scene) : scene_(scene) {}

  void PrepareForEvaluation(bool jacobians, bool new_point) override {
    scene_->trace.push_back(jacobians);
    scene_->trace.push_back(new_point);
    scene_->TraceValues();
  }

 private:
  Scene* scene_;
};

// Call it before adding blocks.
void TraceEvaluations(Scene& scene) {
  ceres::Problem::Options options;
  options.evaluation_callback = scene.Make<TracingEvaluationCallback>(&scene);
  scene.problem = ceres::Problem(options);
}

TEST_P(Termination, EachCriterionEndsTheSolve) {
  const std::pair<ceres::TerminationType, SceneBuilder> criteria[] = {
      {ceres::NO_CONVERGENCE,
       [](Scene& s) { s.options.max_num_iterations = 0; }},
      {ceres::NO_CONVERGENCE,
       [](Scene& s) { s.options.max_num_iterations = 7; }},
      {ceres::NO_CONVERGENCE,
       [](Scene& s) { s.options.max_solver_time_in_seconds = 0; }},
      {ceres::CONVERGENCE,
       [](Scene& s) { s.options.gradient_tolerance = 1e3; }},
      {ceres::CONVERGENCE,
       [](Scene& s) { s.options.gradient_tolerance = 0.5; }},
      {ceres::CONVERGENCE,
       [](Scene& s) { s.options.function_tolerance = 0.05; }},
      {ceres::CONVERGENCE,
       [](Scene& s) { s.options.parameter_tolerance = 0.05; }},
      {ceres::CONVERGENCE,
       [](Scene& s) { s.options.min_trust_region_radius = 5e3; }}};
  for (const auto& criterion : criteria) {
    SCOPED_TRACE(&criterion - criteria);
    const auto scene = ExpectParity(ValleyWith([&](Scene& s) {
      criterion.second(s);
      Watch(s);
    }));
    EXPECT_EQ(scene->summary.termination_type, criterion.first);
  }
}

TEST_P(Termination, CallbacksComeBeforeLimitsAndLimitsBeforeTolerances) {
  const auto all_met = [](Scene& s) {
    s.options.max_num_iterations = 0;
    s.options.gradient_tolerance = 1e3;
  };
  EXPECT_EQ(ExpectParity(ValleyWith(all_met))->summary.termination_type,
            ceres::NO_CONVERGENCE);
  const auto scene = ExpectParity(ValleyWith([&](Scene& s) {
    all_met(s);
    Watch(s, 0, ceres::SOLVER_TERMINATE_SUCCESSFULLY);
  }));
  EXPECT_EQ(scene->summary.termination_type, ceres::USER_SUCCESS);
}

TEST_P(Termination, TimeComesBeforeIterationsAndTheGradientBeforeTheRadius) {
  const std::pair<const char*, SceneBuilder> winners[] = {
      {"Maximum solver time",
       [](Scene& s) {
         s.options.max_solver_time_in_seconds = 0;
         s.options.max_num_iterations = 0;
       }},
      {"Gradient tolerance", [](Scene& s) {
         s.options.gradient_tolerance = 1e3;
         s.options.min_trust_region_radius =
             s.options.initial_trust_region_radius;
       }}};
  for (const auto& [winner, meet_both] : winners) {
    const ScenePair pair = SolveBoth(ValleyWith(meet_both));
    EXPECT_EQ(pair.ceres->summary.message.find(winner), 0);
    EXPECT_EQ(pair.ours->summary.message.find(winner), 0);
  }
}

TEST_P(Termination, TheParameterToleranceComesBeforeTheFunctionTolerance) {
  // Whether it counts before the first success depends on Ceres's version, and
  // on whether there are bounds.
  for (bool bounded : {false, true}) {
    for (double function_tolerance : {1e-6, 1e3}) {
      ExpectParity(ValleyWith([=](Scene& s) {
        if (bounded) s.problem.SetParameterLowerBound(s.block(1), 0, -0.5);
        s.options.parameter_tolerance = 10;
        s.options.function_tolerance = function_tolerance;
      }));
    }
  }
}

TEST_P(Termination, TheFunctionToleranceLeavesOutTheFixedCost) {
  const auto scene = ExpectParity(ValleyWith([](Scene& s) {
    double* far = s.AddBlock({1e3});
    s.problem.SetParameterBlockConstant(far);
    AddRandomResidual(s, 2, nullptr, {far});
    s.options.function_tolerance = 1e-3;
  }));
  EXPECT_GT(scene->summary.iterations.size(), 10);
}

TEST_P(Termination, AnExactlyUnchangedCostMeetsAZeroTolerance) {
  const auto scene = ExpectParity([](Scene& s) {
    AddValley(s, [](double, double* r, double**) {
      return r[0] = r[1] = r[2] = 1, true;
    });
    s.options.function_tolerance = 0;
    s.options.parameter_tolerance = 0;
    s.options.gradient_tolerance = 0;
  });
  EXPECT_EQ(scene->summary.termination_type, ceres::CONVERGENCE);
  EXPECT_EQ(scene->summary.iterations.size(), 1);
}

TEST_P(Callbacks, TheySeeTheStartOrTheBestPointSoFar) {
  for (bool update : {false, true}) {
    for (bool nonmonotonic : {false, true}) {
      const auto scene = ExpectParity(ValleyWith([=](Scene& s) {
        s.options.update_state_every_iteration = update;
        s.options.use_nonmonotonic_steps = nonmonotonic;
        Watch(s);
      }));
      EXPECT_EQ(scene->trace.size(), 3 * scene->summary.iterations.size());
    }
  }
}

TEST_P(Callbacks, TheFirstVerdictStopsTheRest) {
  const auto scene = ExpectParity(ValleyWith([](Scene& s) {
    Watch(s, 8, ceres::SOLVER_TERMINATE_SUCCESSFULLY);
    Watch(s, 8, ceres::SOLVER_ABORT);
  }));
  EXPECT_EQ(scene->summary.termination_type, ceres::USER_SUCCESS);
  EXPECT_GT(*scene->block(0), -1.2);
}

TEST_P(Callbacks, AnAbortRestoresTheStartAndReportsTheLowestCost) {
  const auto scene = ExpectParity(ValleyWith([](Scene& s) {
    s.options.update_state_every_iteration = true;
    Watch(s, 8, ceres::SOLVER_ABORT);
  }));
  EXPECT_EQ(scene->summary.termination_type, ceres::USER_FAILURE);
  EXPECT_EQ(scene->Values(), (std::vector<double>{-1.2, 1.0}));
  EXPECT_LT(scene->summary.final_cost, scene->summary.initial_cost);
}

TEST_P(Callbacks, ALossWrapperCanBeResetBetweenIterations) {
  ExpectParity([](Scene& s) {
    auto* loss = new ceres::LossFunctionWrapper(nullptr, ceres::TAKE_OWNERSHIP);
    AddSmallBundle(s, [=] { return loss; });
    s.AddCallback([=](const ceres::IterationSummary& row) {
      if (row.iteration == 2) loss->Reset(MakeLoss(4), ceres::TAKE_OWNERSHIP);
      return ceres::SOLVER_CONTINUE;
    });
  });
}

TEST_P(Callbacks, TheEvaluationCallbackSeesEveryPointFirst) {
  const SceneBuilder variants[] = {
      [](Scene&) {},
      [](Scene& s) { s.options.update_state_every_iteration = true; },
      [](Scene& s) { s.problem.SetParameterUpperBound(s.block(0), 0, 0.25); },
      [](Scene& s) { Watch(s, 8, ceres::SOLVER_ABORT); },
      [](Scene& s) {
        double* fixed = s.AddBlock({1.0});
        s.problem.SetParameterBlockConstant(fixed);
        AddRandomResidual(s, 1, nullptr, {fixed});
        AddRandomResidual(s, 1, nullptr, {fixed});
      }};
  for (const SceneBuilder& vary : variants) {
    SCOPED_TRACE(&vary - variants);
    const auto scene = ExpectParity([&](Scene& s) {
      TraceEvaluations(s);
      AddValley(s);
      Watch(s);
      s.options.max_num_iterations = 12;
      vary(s);
    });
    EXPECT_GT(scene->trace.size(), 3 * scene->summary.iterations.size());
  }
}

TEST_P(Callbacks, TheEvaluationCallbackExcludesInnerIterations) {
  const SceneBuilder builder = [](Scene& s) {
    TraceEvaluations(s);
    AddValley(s);
    s.options.use_inner_iterations = true;
  };
  // With a Schur solver, Ceres 2.1 crashes on its way to this refusal.
  const auto theirs = Build(builder);
  theirs->options.linear_solver_type = ceres::DENSE_QR;
  SolveWithStockCeres(*theirs);
  EXPECT_EQ(theirs->summary.termination_type, ceres::FAILURE);
  ExpectSameResult(*Solved(builder), *theirs, 0);
}

TEST_P(Callbacks, ProgressGoesToStdoutBeforeThem) {
  testing::internal::CaptureStdout();
  Solved(ValleyWith([](Scene& s) {
    s.options.logging_type = ceres::PER_MINIMIZER_ITERATION;
    s.options.minimizer_progress_to_stdout = true;
    s.options.max_num_iterations = 2;
    s.AddCallback([](const ceres::IterationSummary&) {
      std::cout << "callback" << std::endl;
      return ceres::SOLVER_CONTINUE;
    });
  }));
  const std::string text = testing::internal::GetCapturedStdout();
  EXPECT_EQ(std::count(text.begin(), text.end(), '\n'), 1 + 2 * 3) << text;
  EXPECT_LT(text.find("1.213125e+01"), text.find("callback")) << text;
}

TEST_P(Summary, HoldsTheSettingsAndTimesThatCeresReports) {
  const ScenePair pair = SolveBoth([](Scene& s) { AddSmallBundle(s); });
  const Solver::Summary& ours = pair.ours->summary;
  const Solver::Summary& theirs = pair.ceres->summary;
  EXPECT_EQ(ours.BriefReport(), theirs.BriefReport());
  EXPECT_EQ(ours.linear_solver_type_used, theirs.linear_solver_type_used);
  EXPECT_EQ(ours.preconditioner_type_given, theirs.preconditioner_type_given);
  EXPECT_EQ(ours.preconditioner_type_used, theirs.preconditioner_type_used);
  EXPECT_EQ(ours.sparse_linear_algebra_library_type,
            theirs.sparse_linear_algebra_library_type);
  EXPECT_EQ(ours.linear_solver_ordering_given,
            theirs.linear_solver_ordering_given);
  EXPECT_EQ(ours.inner_iterations_used, theirs.inner_iterations_used);
  EXPECT_EQ(ours.trust_region_strategy_type, theirs.trust_region_strategy_type);
  EXPECT_EQ(ours.num_inner_iteration_steps, theirs.num_inner_iteration_steps);
  EXPECT_EQ(ours.num_threads_used, theirs.num_threads_used);
  EXPECT_EQ(ours.schur_structure_given, theirs.schur_structure_given);
  EXPECT_FALSE(ours.schur_structure_used.empty());
  EXPECT_EQ(ours.dense_linear_algebra_library_type, GetParam().library);

  // Ceres marks a time that it did not measure with -1.
  for (double seconds :
       {ours.preprocessor_time_in_seconds, ours.minimizer_time_in_seconds,
        ours.postprocessor_time_in_seconds, ours.linear_solver_time_in_seconds,
        ours.residual_evaluation_time_in_seconds,
        ours.jacobian_evaluation_time_in_seconds}) {
    EXPECT_GE(seconds, 0);
    EXPECT_LE(seconds, ours.total_time_in_seconds);
  }
  double previous = 0;
  for (const ceres::IterationSummary& row : ours.iterations) {
    EXPECT_GE(row.cumulative_time_in_seconds, previous);
    previous = row.cumulative_time_in_seconds;
  }
}

TEST_P(Summary, HoldsThePhasesAndThePrecision) {
  const auto scene = ExpectParity([](Scene& s) { AddSmallBundle(s); });
  const Solver::Summary& summary = scene->summary;
  EXPECT_EQ(summary.reduced_system_size, 16);
  EXPECT_EQ(summary.num_schur_eliminations, summary.num_linear_solves);
  EXPECT_EQ(summary.num_reduced_solves, summary.num_linear_solves);
  EXPECT_EQ(summary.num_backsubstitutions, summary.num_linear_solves);
  EXPECT_EQ(summary.num_low_precision_factorizations,
            GetParam().mixed_precision ? summary.num_linear_solves : 0);
  EXPECT_EQ(summary.num_fp64_refactorizations, 0);
  EXPECT_EQ(summary.peak_device_memory_bytes > 0, GetParam().on_gpu());
  const std::string report = summary.FullReport();
  for (const std::string& text : std::vector<std::string>{
           "Solver Summary", "├ Schur eliminate", "├ Reduced solve",
           "└ Backsubstitute", summary.device, summary.precision}) {
    EXPECT_FALSE(text.empty());
    EXPECT_NE(report.find(text), std::string::npos) << text << report;
  }
}

TEST_P(Summary, APlainOneGetsTheDeviceInItsMessage) {
  const auto extended = Solved([](Scene& s) { AddSmallBundle(s); });
  const auto scene = Build([](Scene& s) { AddSmallBundle(s); });
  GetParam().Apply(&scene->options);
  ceres::Solver::Summary plain;
  Solve(scene->options, &scene->problem, &plain);
  EXPECT_EQ(plain.final_cost, extended->summary.final_cost);
  EXPECT_NE(plain.message.find(extended->summary.device), std::string::npos)
      << plain.message;
}

}  // namespace
}  // namespace ceres_gpu::test
