// What Solve checks, drops and orders before the first step, beside Ceres.

#include <cmath>
#include <string>

#include "ceres/loss_function.h"
#include "ceres/manifold.h"
#include "ceres/ordered_groups.h"
#include "parity/comparison.h"
#include "parity/small_problems.h"

namespace ceres_gpu::test {
namespace {

BACKEND_TEST_SUITE(Preprocessing);

std::vector<double*> Blocks(Scene& scene, int begin, int end) {
  std::vector<double*> blocks;
  for (int i = begin; i < end; ++i) blocks.push_back(scene.block(i));
  return blocks;
}
std::vector<double*> Cameras(Scene& scene) { return Blocks(scene, 0, 4); }
std::vector<double*> Points(Scene& scene) { return Blocks(scene, 4, 16); }

void HoldConstant(Scene& scene, const std::vector<double*>& blocks) {
  for (double* block : blocks) scene.problem.SetParameterBlockConstant(block);
}

void ExpectRefused(const Scene& scene) {
  EXPECT_EQ(scene.summary.termination_type, ceres::FAILURE);
  EXPECT_TRUE(scene.summary.iterations.empty());
}

TEST_P(Preprocessing, InvalidOptionsFailAndAreNamed) {
#define SPOIL(field, value)                            \
  {                                                    \
#field, [](Scene & s) { s.options.field = value; } \
  }
  const std::pair<std::string, SceneBuilder> mistakes[] = {
      SPOIL(max_num_iterations, -1),
      SPOIL(max_solver_time_in_seconds, -1),
      SPOIL(function_tolerance, -1),
      SPOIL(gradient_tolerance, -1),
      SPOIL(parameter_tolerance, -1),
      SPOIL(num_threads, 0),
      SPOIL(initial_trust_region_radius, 1e17),
      SPOIL(min_relative_decrease, -1),
      SPOIL(min_lm_diagonal, 1e33),
      SPOIL(max_num_consecutive_invalid_steps, -1),
      SPOIL(eta, 0)};
#undef SPOIL
  for (const auto& mistake : mistakes) {
    const auto scene = ExpectParity([&](Scene& s) {
      AddValley(s);
      mistake.second(s);
    });
    ExpectRefused(*scene);
    EXPECT_NE(scene->summary.message.find(mistake.first), std::string::npos);
    EXPECT_EQ(scene->summary.num_successful_steps, -1);
    EXPECT_EQ(scene->summary.num_residuals, -1);
  }
}

TEST_P(Preprocessing, AUsedSummaryIsReset) {
  const auto scene = ExpectParity([](Scene& s) {
    AddValley(s);
    s.summary.iterations.resize(3);
    s.summary.num_line_search_steps = 99;
    s.summary.fallback_reason = "stale";
  });
  EXPECT_EQ(scene->summary.fallback_reason, "");
}

TEST_P(Preprocessing, ThreadsAreCappedAtTheHardwareCount) {
  const ScenePair pair = SolveBoth([](Scene& s) {
    AddSmallBundle(s);
    s.options.num_threads = 100000;
  });
  EXPECT_EQ(pair.ours->summary.num_threads_given, 100000);
  EXPECT_GE(pair.ours->summary.num_threads_used, 1);
  EXPECT_LE(pair.ours->summary.num_threads_used,
            pair.ceres->summary.num_threads_used);
}

TEST_P(Preprocessing, EveryBlockMustBeFiniteAndSet) {
  for (double value : {std::nan(""), HUGE_VAL, 1e302}) {
    // A variable block, a constant one and an unused one.
    for (int block : {0, 1, 2}) {
      ExpectRefused(*ExpectParity([=](Scene& s) {
        AddValley(s);
        HoldConstant(s, {s.block(1)});
        s.AddBlock({0.0});
        *s.block(block) = value;
      }));
    }
  }
}

TEST_P(Preprocessing, AConstantBlockMustBeWithinItsBounds) {
  ExpectRefused(*ExpectParity([](Scene& s) {
    AddSmallBundle(s);
    HoldConstant(s, {s.block(2)});
    s.problem.SetParameterLowerBound(s.block(2), 3, 50);
  }));
}

TEST_P(Preprocessing, BoundsOnConstantOrUnusedBlocksConstrainNothing) {
  const auto scene = ExpectParity([](Scene& s) {
    AddSmallBundle(s);
    HoldConstant(s, {s.block(2)});
    s.problem.SetParameterLowerBound(s.block(2), 3, -50);
    s.problem.SetParameterLowerBound(s.AddBlock({0.0}), 0, 1);
  });
  EXPECT_FALSE(scene->summary.is_constrained);
}

TEST_P(Preprocessing, AVariableBlockNeedsRoomBetweenItsBounds) {
  for (double upper : {-1.2, -2.0}) {
    ExpectRefused(*ExpectParity([=](Scene& s) {
      AddValley(s);
      s.problem.SetParameterLowerBound(s.block(0), 0, -1.2);
      s.problem.SetParameterUpperBound(s.block(0), 0, upper);
    }));
  }
}

TEST_P(Preprocessing, ABlockWithNoTangentSpaceIsConstant) {
  const auto scene = ExpectParity([](Scene& s) {
    AddSmallBundle(s);
    s.problem.SetManifold(s.block(5), new ceres::SubsetManifold(2, {0, 1}));
  });
  EXPECT_EQ(scene->summary.num_parameter_blocks_reduced, 15);
}

TEST_P(Preprocessing, ConstantResidualsBecomeTheFixedCostWithTheirLoss) {
  const auto scene = ExpectParity([](Scene& s) {
    AddSmallBundle(s, [] { return new ceres::CauchyLoss(0.5); });
    HoldConstant(s, {s.block(0), s.block(4), s.block(8)});
    s.AddBlock({1, 2, 3});
  });
  EXPECT_GT(scene->summary.fixed_cost, 0);
  EXPECT_EQ(scene->summary.num_residual_blocks_reduced, 34);
  EXPECT_EQ(scene->summary.num_parameter_blocks_reduced, 13);
}

TEST_P(Preprocessing, AConstantResidualThatFailsIsAFailure) {
  ExpectRefused(*ExpectParity([](Scene& s) {
    AddValley(s, [](double, double*, double**) { return false; });
    HoldConstant(s, Blocks(s, 0, 2));
    AddSmallBundle(s);
  }));
}

TEST_P(Preprocessing, NothingToSolveIsConvergence) {
  const auto scene = ExpectParity([](Scene& s) {
    AddValley(s);
    HoldConstant(s, Blocks(s, 0, 2));
  });
  EXPECT_EQ(scene->summary.termination_type, ceres::CONVERGENCE);
  EXPECT_EQ(scene->summary.final_cost, scene->summary.fixed_cost);
  EXPECT_EQ(scene->summary.num_successful_steps, -1);
  ExpectParity([](Scene&) {});
  ExpectParity([](Scene& s) { s.AddBlock({1.0}); });
}

TEST_P(Preprocessing, RemovedBlocksAreGone) {
  ExpectParity([](Scene& s) {
    AddSmallBundle(s);
    s.problem.RemoveParameterBlock(s.block(7));
    std::vector<ceres::ResidualBlockId> residuals;
    s.problem.GetResidualBlocks(&residuals);
    s.problem.RemoveResidualBlock(residuals[3]);
  });
}

TEST_P(Preprocessing, AnyIndependentGroupCanBeEliminated) {
  const SceneBuilder orderings[] = {
      [](Scene& s) {
        s.SetOrdering({Points(s), Cameras(s)});
      },
      [](Scene& s) {
        s.SetOrdering({Cameras(s), Points(s)});
      },
      [](Scene& s) {
        s.SetOrdering({{}, Blocks(s, 4, 9), Blocks(s, 9, 16), Cameras(s)});
      }};
  for (const SceneBuilder& order : orderings) {
    const ScenePair pair = SolveBoth([&](Scene& s) {
      AddSmallBundle(s);
      HoldConstant(s, {s.block(1), s.block(6)});
      order(s);
    });
    ExpectSameResult(*pair.ours, *pair.ceres, GetParam().tolerance());
    const Solver::Summary& ours = pair.ours->summary;
    const Solver::Summary& theirs = pair.ceres->summary;
    EXPECT_EQ(ours.linear_solver_ordering_given,
              theirs.linear_solver_ordering_given);
    EXPECT_EQ(ours.linear_solver_ordering_used,
              theirs.linear_solver_ordering_used);
  }
}

TEST_P(Preprocessing, AnOrderingMustCoverTheProblemExactly) {
  ExpectRefused(*ExpectParity([](Scene& s) {
    AddSmallBundle(s);
    s.SetOrdering({Points(s), Blocks(s, 0, 3)});
  }));
  ExpectRefused(*ExpectParity([](Scene& s) {
    AddSmallBundle(s);
    s.SetOrdering({Points(s), Cameras(s), {s.Make<double>()}});
  }));
}

TEST_P(Preprocessing, TheEliminatedGroupMustBeIndependent) {
  ExpectRefused(*ExpectParity([](Scene& s) {
    AddSmallBundle(s);
    s.SetOrdering({Blocks(s, 3, 16), Blocks(s, 0, 3)});
  }));
}

TEST_P(Preprocessing, AnEliminatedGroupThatIsAllConstantStillSolves) {
  for (auto solver :
       {ceres::DENSE_SCHUR, ceres::SPARSE_SCHUR, ceres::ITERATIVE_SCHUR}) {
    const SceneBuilder builder = [=](Scene& s) {
      AddSmallBundle(s);
      s.SetOrdering({Points(s), Cameras(s)});
      HoldConstant(s, Points(s));
      s.options.linear_solver_type = solver;
    };
    // Ceres changes to another linear solver here, which the GPU need not run.
    const auto ours = Build(builder), theirs = Build(builder);
    GetParam().Apply(&ours->options);
    ours->options.require_gpu = false;
    SolveWithOurs(*ours);
    SolveWithStockCeres(*theirs);
    ExpectSameResult(*ours, *theirs, GetParam().tolerance());
    EXPECT_EQ(ours->summary.linear_solver_type_used,
              theirs->summary.linear_solver_type_used);
    EXPECT_EQ(ours->options.linear_solver_ordering->NumElements(), 16);
  }
}

TEST_P(Preprocessing, WithoutAnOrderingBlocksOfAnySizesAreEliminated) {
  const ScenePair pair = SolveBoth([](Scene& s) {
    AddSmallBundle(s);
    for (int size : {1, 3, 7})
      AddRandomResidual(s, 8, nullptr,
                        {s.block(1), s.AddBlock(s.Normals(size, 1))});
  });
  ExpectSameResult(*pair.ours, *pair.ceres, GetParam().tolerance());
  EXPECT_EQ(pair.ours->summary.linear_solver_ordering_used,
            (std::vector<int>{15, 4}));
  EXPECT_EQ(pair.ours->summary.schur_structure_given,
            pair.ceres->summary.schur_structure_given);
}

TEST_P(Preprocessing, AnOrderingOfOneGroupLeavesTheChoiceToTheSolver) {
  const auto scene = ExpectParity([](Scene& s) {
    AddSmallBundle(s);
    s.SetOrdering({Blocks(s, 0, 16)});
  });
  EXPECT_EQ(scene->summary.linear_solver_ordering_used,
            (std::vector<int>{12, 4}));
  // Ceres rewrites the caller's ordering, and we never do.
  EXPECT_EQ(scene->options.linear_solver_ordering->NumGroups(), 1);
}

TEST_P(Preprocessing, EveryBlockCanBeEliminated) {
  ExpectParity([](Scene& s) {
    AddSmallBundle(s);
    HoldConstant(s, Cameras(s));
  });
}

TEST_P(Preprocessing, ResidualsWithoutAnEliminatedBlockStayInTheSystem) {
  ExpectParity([](Scene& s) {
    AddSmallBundle(s);
    AddRandomResidual(s, 4, nullptr, {s.block(0)});
    AddRandomResidual(s, 6, nullptr, {s.block(3), s.block(1), s.block(2)});
    HoldConstant(s, {s.block(9)});
    s.SetOrdering({Points(s), Cameras(s)});
  });
}

TEST_P(Preprocessing, TheSameOptionsServeAfterFreezingAndUnfreezing) {
  const auto scene = Solved([](Scene& s) {
    AddSmallBundle(s);
    s.SetOrdering({Points(s), Cameras(s)});
    HoldConstant(s, {s.block(0)});
  });
  const double frozen_cost = scene->summary.final_cost;
  scene->problem.SetParameterBlockVariable(scene->block(0));
  SolveWithOurs(*scene);
  EXPECT_TRUE(scene->summary.IsSolutionUsable()) << scene->summary.message;
  EXPECT_LT(scene->summary.final_cost, frozen_cost);
}

}  // namespace
}  // namespace ceres_gpu::test
