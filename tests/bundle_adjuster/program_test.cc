// bundle_adjuster and solve_benchmark, run as a user runs them.

#include "support/program_test.h"

#include <cmath>
#include <csignal>
#include <filesystem>

#include "bundle_adjuster/bal_file.h"
#include "bundle_adjuster/scenes.h"
#include "nlohmann/json.hpp"
#include "support/test_support.h"

namespace ceres_gpu::examples {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

constexpr char kProblem21[] = "data/bal/problem-21-11315-pre.txt.bz2";
constexpr char kProblem49[] = "data/bal/problem-49-7776-pre.txt.bz2";
const std::string kSmall = "--synthetic 8x200x700 ";

std::string Quoted(const std::string& path) {
  return "'" + Replaced(path, "'", "'\\''") + "' ";
}

std::string Input(const std::string& data) {
  return "--input " + Quoted(fs::absolute(test::DataPath(data)));
}

class Program : public test::ProgramTest {
 protected:
  int Adjust(const std::string& flags) {
    return Run("bundle_adjuster " + flags);
  }

  json Report(const std::string& flags) {
    EXPECT_EQ(Adjust(flags + " --report_json report"), 0) << flags << Err();
    return json::parse(Read("report"));
  }

  double FinalCost(const std::string& flags) {
    return Report(flags)["final_cost"];
  }

  void ExpectKnownCostsOfProblem21(const std::string& library,
                                   const char* backend) {
    for (const char* mixed : {"false", "true"}) {
      const json report =
          Report(Input(kProblem21) +
                 "--num_iterations 20 --linear_solver dense_schur "
                 "--dense_linear_algebra_library " +
                 library + " --mixed_precision_solves=" + mixed);
      EXPECT_EQ(report["backend"], backend);
      EXPECT_NEAR(report["initial_cost"].get<double>(), 4.413239e6, 0.5);
      EXPECT_NEAR(report["final_cost"].get<double>(), 3.037864e4, 0.005);
      EXPECT_EQ(report["num_low_precision_factorizations"] > 0,
                mixed[0] == 't');
      for (const json& iteration : report["iterations"])
        EXPECT_EQ(iteration["step_is_valid"], true);
    }
  }

  void ExpectEveryInterfaceFollowsCeres(const std::string& problem,
                                        const std::string& library) {
    for (const char* form :
         {"", "--robustify", "--use_quaternions --use_manifolds"}) {
      const double expected = FinalCost(problem + form + " --solver ceres");
      for (const char* api : {"host", "device", "arrays"}) {
        EXPECT_NEAR(FinalCost(problem + form + " --api " + api +
                              " --dense_linear_algebra_library " + library) /
                        expected,
                    1, 1e-7)
            << form << " " << api;
      }
    }
  }

  // The initial cost, and the error in pixels that COLMAP 3.10 reports after 20
  // iterations.
  void ExpectColmapsResult(const char* model, double cost, double pixels,
                           const std::string& flags) {
    const json report =
        Report(Input(model) + flags + " --num_iterations 20 --output out");
    const double final_cost = report["final_cost"];
    EXPECT_NEAR(report["initial_cost"].get<double>() / cost, 1, 1e-6);
    EXPECT_NEAR(std::sqrt(final_cost / report["num_residuals"].get<double>()),
                pixels, 1e-6);
    EXPECT_NEAR(FinalCost("--input out --num_iterations 0") / final_cost, 1,
                1e-9);
  }
};

TEST_F(Program, ReachesTheKnownCostOfProblem21) {
  SKIP_WITHOUT_DATA(kProblem21);
  ExpectKnownCostsOfProblem21("eigen", "cpu");
  ExpectKnownCostsOfProblem21("lapack", "cpu");
}

TEST_F(Program, ReachesTheKnownCostOfProblem21OnGpu) {
  SKIP_WITHOUT_DATA(kProblem21);
  SKIP_WITHOUT_GPU();
  ExpectKnownCostsOfProblem21("cuda", "gpu");
}

TEST_F(Program, EveryInterfaceFollowsCeres) {
  ExpectEveryInterfaceFollowsCeres(kSmall, "eigen");
}

TEST_F(Program, EveryInterfaceFollowsCeresOnProblem49) {
  SKIP_WITHOUT_DATA(kProblem49);
  ExpectEveryInterfaceFollowsCeres(Input(kProblem49), "lapack");
}

TEST_F(Program, EvaluatesEveryResidualOnGpu) {
  SKIP_WITHOUT_GPU();
  const json report = Report(kSmall + "--dense_linear_algebra_library cuda");
  EXPECT_EQ(report["num_residual_blocks_on_device"], 700);
  EXPECT_NEAR(
      report["final_cost"].get<double>() / FinalCost(kSmall + "--solver ceres"),
      1, 1e-7);
}

TEST_F(Program, FollowsCeresWithItsOtherMethods) {
  for (const char* method :
       {"--trust_region_strategy dogleg", "--line_search",
        "--nonmonotonic_steps",
        "--inner_iterations --blocks_for_inner_iterations points,cameras",
        "--linear_solver sparse_normal_cholesky",
        "--linear_solver_ordering automatic",
        "--linear_solver_ordering user"}) {
    EXPECT_NEAR(FinalCost(kSmall + method) /
                    FinalCost(kSmall + method + " --solver ceres"),
                1, 1e-5)
        << method;
  }
}

TEST_F(Program, SolvesWhatOtherToolsWrite) {
  const std::string folder = "data/bal_from_other_tools/";
  SKIP_WITHOUT_DATA(folder);
  const std::pair<const char*, double> files[] = {
      {"gtsam-dubrovnik-3-7-pre.txt", 2.764220e3},
      {"gtsam-dubrovnik-3-7-18-pre.txt", 2.753174e3},
      {"gtsam-dubrovnik-1-1-pre.txt", 6.331642e1},
      {"gtsam-5pointExample1.txt", 0},
      {"franioli-belpy.txt", 1.110427e8}};
  for (const auto& [name, cost] : files) {
    const json report = Report(Input(folder + name) + "--num_iterations 20");
    EXPECT_NEAR(report["initial_cost"].get<double>(), cost, 1e-6 * cost + 1e-20)
        << name;
    EXPECT_LT(report["final_cost"].get<double>(), 0.9 * cost + 1e-20) << name;
  }
  EXPECT_EQ(Adjust(Input(folder + "gbp-fr1desk_vsmall.txt")), 1);
  EXPECT_CONTAINS(Err(), "gbp-fr1desk_vsmall.txt:1: not a BAL file");
}

TEST_F(Program, RefinesRealModelsAsColmapDoes) {
  SKIP_WITHOUT_DATA("data/colmap");
  ExpectColmapsResult("data/colmap/sceaux11_simple_radial_bin", 1.181542e4,
                      0.398816, "");
  ExpectColmapsResult("data/colmap/video177_simple_radial_bin", 2.375024e5,
                      0.950314, "");
  EXPECT_NEAR(FinalCost(Input("data/colmap/sceaux11_simple_radial_txt") +
                        "--num_iterations 0"),
              1.181570e4, 0.005);
  EXPECT_LT(FinalCost(Input("data/colmap/astrovision_bin")), 1e-15);
}

TEST_F(Program, WritesTheSolutionInTheFrameOfTheInput) {
  const BalScene original = Generate("8x200x700");
  WriteBalFile(original, directory_.Path("in.txt"), 1);
  Report(
      "--input in.txt --num_iterations 0 --use_quaternions --output same.txt");
  const BalScene same = ReadBalFile(directory_.Path("same.txt"), 1);
  for (std::size_t i = 0; i < original.points.size(); ++i)
    ASSERT_NEAR(same.points[i], original.points[i], 1e-12);
  const double cost = FinalCost(
      "--input in.txt --use_quaternions --output out.gz --final_ply out.ply");
  EXPECT_NEAR(FinalCost("--input out.gz --num_iterations 0") / cost, 1, 1e-10);
  const std::string ply = Read("out.ply");
  EXPECT_CONTAINS(ply, "element vertex 208\n");
  EXPECT_EQ(std::count(ply.begin(), ply.end(), '\n'), 10 + 208);
}

TEST_F(Program, ReadsFromAPipe) {
  WriteBalFile(Generate("8x200x700"), directory_.Path("in.txt"), 1);
  EXPECT_EQ(Run("cat in.txt | bundle_adjuster --input /dev/stdin"), 0);
  EXPECT_CONTAINS(Out(), "8 cameras, 200 points and 700 observations");
}

TEST_F(Program, ComparesEveryBackEnd) {
  const json runs = Report(kSmall + "--compare")["runs"];
  EXPECT_EQ(runs.size(), test::WhyNoGpu().empty() ? 10u : 7u);
  for (const json& run : runs) {
    EXPECT_CONTAINS(Out(), run["configuration"].get<std::string>());
    EXPECT_EQ(run["initial_cost"].get<float>(),
              runs[0]["initial_cost"].get<float>());
    EXPECT_NEAR(
        run["final_cost"].get<double>() / runs[0]["final_cost"].get<double>(),
        1, 1e-6);
  }
}

TEST_F(Program, TakesEigenOnTheCpuAndGivesStockCeresItsFasterLibrary) {
  ASSERT_EQ(Adjust(kSmall + "--linear_solver dense_schur --device cpu"), 0);
  EXPECT_CONTAINS(Out(), "library            EIGEN");
  const json runs = Report(kSmall + "--compare --device cpu")["runs"];
  EXPECT_EQ(runs.size(), 7u);
  EXPECT_EQ(runs[0]["configuration"] == "ceres/lapack/fp64",
            ceres::IsDenseLinearAlgebraLibraryTypeAvailable(ceres::LAPACK));
}

TEST_F(Program, RefusesBadFlagsBeforeAnyWork) {
  directory_.Write("points3D.txt", "");
  const std::pair<std::string, const char*> mistakes[] = {
      {"", "either --input or --synthetic"},
      {"problem.txt", "unexpected argument 'problem.txt'"},
      {"--synthetic T258", "T257"},
      {kSmall + "--linear_solver fast", "dense_schur"},
      {kSmall + "--dense_linear_algebra_library gpu", "cuda"},
      {kSmall + "--api arrays --solver ceres", "--api=host"},
      {kSmall + "--use_manifolds", "needs --use_quaternions"},
      {kSmall + "--num_iterations -1", "max_num_iterations >= 0"},
      {"--input images.txt", "give --input its folder"},
      {kSmall + "--point_sigma -1", "not negative"},
      {kSmall + "--compare --output x", "--output does not go with --compare"},
      {kSmall + "--output no/folder/x", "cannot write no/folder/x"},
      {"--input a --final_ply ./a", "named by two flags"},
      {kSmall + "--dense_linear_algebra_library cuda --device 99",
       "To run on the CPU"}};
  for (const auto& [flags, message] : mistakes) {
    EXPECT_EQ(Adjust(flags), 1) << flags;
    EXPECT_CONTAINS(Err(), message);
    EXPECT_EQ(Out().find("Ready"), std::string::npos);
  }
}

TEST_F(Program, HelpShowsOnlyItsOwnFlags) {
  EXPECT_EQ(Adjust("-h"), 0);
  const std::string short_help = Out();
  EXPECT_EQ(Adjust("--help"), 0);
  EXPECT_EQ(Out(), short_help);
  EXPECT_CONTAINS(Out(), "Linear solver:\n  --linear_solver=sparse_schur\n");
  EXPECT_EQ(Out().find("flagfile"), std::string::npos);
}

TEST_F(Program, FailureKeepsTheOldOutput) {
  directory_.Write("in.txt", "1 1 1  0 0 1 1  0 0 0 0 0 0 900 0 0  0 0 0");
  directory_.Write("out.txt", "old");
  EXPECT_EQ(Adjust("--input in.txt --output out.txt --report_json report"), 1);
  EXPECT_EQ(json::parse(Read("report"))["termination_type"], "FAILURE");
  EXPECT_EQ(Read("out.txt"), "old");
}

TEST_F(Program, FullDiskKeepsTheOldOutput) {
  directory_.Write("out.txt", "old");
  EXPECT_EQ(Run("ulimit -f 32; bundle_adjuster " + kSmall + "--output out.txt"),
            1);
  EXPECT_CONTAINS(Err(), "cannot write out.txt");
  EXPECT_EQ(Read("out.txt"), "old");
  EXPECT_EQ(directory_.NumEntries(), 1);
}

TEST_F(Program, InterruptStopsTheSolveAndWritesTheBestPoint) {
  // A line search prints for long enough that the signal always comes first.
  EXPECT_EQ(
      RunAndInterrupt(
          "bundle_adjuster --synthetic 20x2000x7000 --line_search "
          "--num_iterations 1000000 --output out.txt --report_json report",
          [&] { return Out().find("   3: f:") != std::string::npos; }),
      -SIGTERM);
  const json report = json::parse(Read("report"));
  EXPECT_EQ(report["termination_type"], "USER_SUCCESS");
  EXPECT_LT(report["final_cost"], report["initial_cost"]);
  EXPECT_NEAR(FinalCost("--input out.txt --num_iterations 0") /
                  report["final_cost"].get<double>(),
              1, 1e-9);
}

TEST_F(Program, BenchmarkFindsTheIterationsToTheReferenceCost) {
  ASSERT_EQ(
      Run("solve_benchmark 8x200x700 --shapes bal,colmap_shared --repeats 2 "
          "--configurations ceres,arrays/eigen/mixed --report_json report"),
      0)
      << Err();
  const json runs = json::parse(Read("report"));
  ASSERT_EQ(runs.size(), 4u);
  for (int i = 0; i < 4; ++i) {
    const double target = 1.001 * runs[i - i % 2]["final_cost"].get<double>();
    const int needed = runs[i]["iterations_to_cost"];
    EXPECT_LE(runs[i]["iterations"][needed]["cost"], target);
    EXPECT_GT(runs[i]["iterations"][needed - 1]["cost"], target);
  }
}

}  // namespace
}  // namespace ceres_gpu::examples
