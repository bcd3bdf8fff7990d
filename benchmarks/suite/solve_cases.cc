// Solves beside stock Ceres, the recorded rivals, and our own other settings.
// Unless a case says otherwise, it is the time to 0.1% of the reference cost.

#include <set>

#include "common/machine_flags.h"
#include "common/output_files.h"
#include "platform/format.h"
#include "platform/memory.h"
#include "suite/cases.h"
#include "suite/cost_plot.h"

namespace ceres_gpu::examples {
namespace {

using internal::Format;
using std::string;

// The word of comparison.h for an interface's level.
string Level(int level) {
  return level == 1 ? "host" : level == 2 ? "device" : "arrays";
}

string LevelName(int level) { return "level" + std::to_string(level); }

Measurement Beside(const TimedSolve& ours, const string& name,
                   const TimedSolve& peer, double target = kParity) {
  return {ours.seconds,
          Peer{Format("%s%s%s, %s%d iterations", name.c_str(),
                      peer.chosen.empty() ? "" : " ", peer.chosen.c_str(),
                      peer.has_reached ? "" : "short of the cost after ",
                      peer.num_iterations()),
               peer.seconds, target},
          ours.Describe()};
}

Measurement Beside(const TimedSolve& ours, const Peer& peer) {
  return {ours.seconds, peer, ours.Describe()};
}

Measurement PerLinearSolve(const TimedSolve& ours, const string& name,
                           const TimedSolve& peer, double target) {
  return {ours.SecondsPerLinearSolve(),
          Peer{name, peer.SecondsPerLinearSolve(), target},
          "per linear solve, " + ours.Describe()};
}

TimedSolve FastestCeres(Scene& scene, const string& threads = "") {
  return scene.Fastest("ceres" + threads, scene.spec().ceres_solvers);
}

Measurement DeviceMemory(Scene& scene, const TimedSolve& solve,
                         std::optional<Peer> goal) {
  const auto bytes =
      static_cast<double>(solve.summary.peak_device_memory_bytes);
  return {bytes, std::move(goal),
          Format("%.0f bytes per observation", bytes / scene.NumObservations()),
          Measurement::Unit::kBytes};
}

}  // namespace

void ArraysCases(Suite& suite, Scenes& scenes) {
  const string setting = "gpu/arrays/auto";
  const std::pair<string, std::optional<Peer>> rows[] = {
      {"T21", Recorded("Ceres with CUDA", 0.159, 0.010)},
      {"L49", Recorded("Ceres with CUDA", 0.240, 0.010)},
      {"T257", Recorded("Caspar", 0.017, 0.008)},
      {"V744", Recorded("Caspar", 0.112, 0.056)},
      {"V1778", Recorded("Caspar", 0.185, 0.092)},
      // Growth: one shape with 0.3, 3 and 29 million observations.
      {"F137", {}},
      {"F1368", {}},
      {"F13682", Goal(2)}};
  for (const auto& row : rows) {
    Scene& scene = scenes[row.first];
    suite.Case("arrays/" + row.first + "/time", [&] {
      const TimedSolve solve = scene.ToCost(setting);
      return Measurement{
          solve.seconds, row.second,
          Format("%s, %.3g ns per observation", solve.Describe().c_str(),
                 1e9 * solve.seconds / scene.NumObservations())};
    });
    if (!suite.settings().has_gpu) continue;
    suite.Case("arrays/" + row.first + "/device_memory", [&] {
      return DeviceMemory(
          scene, scene.ToCost(setting),
          row.first == "F13682" ? std::optional(Goal(16e9)) : std::nullopt);
    });
  }
}

void WholeCases(Suite& suite, Scenes& scenes) {
  const auto whole = [&](const string& scene, int level) {
    return scenes[scene].Whole("gpu/dense_schur/" + Level(level));
  };
  // Seconds per call.
  struct Row {
    string scene;
    double cusolver, reduced_goal, ceres_linear, linear_goal;
  };
  for (const Row& row : {Row{"T21", 0.134e-3, 0.067e-3, 14.7e-3, 0.5e-3},
                         Row{"T257", 1.37e-3, 1.37e-3 / 1.5, 51e-3, 3e-3},
                         Row{"V1778", 46.1e-3, 46.1e-3 / 3, 0, 0},
                         Row{"F4585", 640e-3, 640e-3 / 4, 0, 0},
                         Row{"V744", 6.03e-3, 6.03e-3 / 2, 1.227, 20e-3}}) {
    const string name = "whole/" + row.scene;
    suite.Case(name + "/level3/reduced_solve", [&] {
      const Solver::Summary s = whole(row.scene, 3).summary;
      return Measurement{
          s.reduced_solve_time_in_seconds / s.num_reduced_solves,
          Recorded("cuSOLVER", row.cusolver, row.reduced_goal),
          Format("the mean of %d, %s, %d refinement steps, %d again in FP64",
                 s.num_reduced_solves, s.precision.c_str(),
                 s.num_refinement_iterations, s.num_fp64_refactorizations)};
    });
    if (row.scene != "F4585") {
      suite.Case(name + "/level3/automatic_precision", [&] {
        const TimedSolve ours = whole(row.scene, 3);
        const TimedSolve fp64 =
            scenes[row.scene].Whole("gpu/dense_schur/arrays/fp64");
        return PerLinearSolve(ours, "our FP64", fp64, 1 / 1.05);
      });
    }
    if (row.ceres_linear == 0) continue;
    suite.Case(name + "/level1/linear_solver", [&] {
      const TimedSolve solve = whole(row.scene, 1);
      return Measurement{
          solve.SecondsPerLinearSolve(),
          Recorded("Ceres with CUDA", row.ceres_linear, row.linear_goal),
          "per call, " + solve.Describe()};
    });
    if (row.scene == "V744") continue;  // SlowCases has it.
    suite.Case(name + "/level1/solve", [&] {
      return Beside(whole(row.scene, 1), "Ceres",
                    scenes[row.scene].Whole("ceres/dense_schur"));
    });
  }
  suite.Case("whole/V744/level1/solve", [&] {
    return Beside(whole("V744", 1), Recorded("Ceres with CUDA", 35.2, 3.5));
  });
  if (suite.settings().has_gpu) {
    suite.Case("whole/V744/level1/device_memory", [&] {
      return DeviceMemory(scenes["V744"], whole("V744", 1), Goal(4e9));
    });
  }
  suite.Case("whole/V744/level2/solve", [&] {
    return Beside(whole("V744", 2), Recorded("Ceres with CUDA", 35.2, 0.7));
  });
  suite.Case("whole/V744/level3/iteration", [&] {
    const TimedSolve solve = whole("V744", 3);
    // Iteration 0 is the set-up and the first Jacobian.
    const auto& iterations = solve.summary.iterations;
    return Measurement{(iterations.back().cumulative_time_in_seconds -
                        iterations.front().cumulative_time_in_seconds) /
                           solve.num_iterations(),
                       Goal(0.010), "the mean of " + solve.Describe()};
  });
}

void VersusCases(Suite& suite, Scenes& scenes) {
  // The scene, and the target for each level.
  const std::pair<string, std::vector<std::pair<int, double>>> rows[] = {
      {"V744", {{3, kParity}, {1, kParity}, {2, kParity}}},
      {"T21", {{3, kParity}, {1, kParity}, {2, kParity}}},
      {"L49", {{3, kParity}, {1, kParity}, {2, kParity}}},
      {"T257", {{3, kParity}, {1, kParity}, {2, kParity}}},
      {"L1723", {{3, 20}, {1, 5}}},
      {"C5000_shared", {{3, 20}, {1, 5}}},
      {"V744_shared", {{3, kParity}, {1, 10}}},
      {"V744_per_image", {{3, kParity}, {1, 10}}}};
  CostCurves curves;
  for (const auto& row : rows) {
    for (const auto& level : row.second) {
      suite.Case("versus/" + row.first + "/" + LevelName(level.first), [&] {
        const TimedSolve ours =
            scenes[row.first].ToCost("gpu/auto/" + Level(level.first));
        const TimedSolve ceres = FastestCeres(scenes[row.first]);
        if (&row == rows && !suite.settings().plot.empty()) {
          curves["Ceres"] = ceres.summary.iterations;
          curves[Format("ceres_gpu, level %d", level.first)] =
              ours.summary.iterations;
          WriteFileAtomically(
              suite.settings().plot,
              CostPlot("Cost of " + row.first + " on " + ours.summary.device,
                       curves));
        }
        return Beside(ours, "Ceres", ceres, suite.OnGpu(level.second));
      });
    }
  }
}

void AutoCases(Suite& suite, Scenes& scenes) {
  constexpr double kWithin20Percent = 1 / 1.2;
  for (const string name : {"T21", "L49", "video177", "T257", "V744", "V1778",
                            "L1723", "C5000_shared", "F13682"}) {
    const auto add = [&](const string& suffix, const string& setting) {
      suite.Case("auto/" + name + suffix, [&] {
        std::vector<string> solvers = {"iterative_schur/schur_jacobi",
                                       "iterative_schur", "sparse_schur"};
        // That one's dense reduced system takes 121 GB.
        if (name != "F13682") solvers.push_back("dense_schur");
        return Beside(scenes[name].ToCost(setting + "/auto"), "our",
                      scenes[name].Fastest(setting, solvers), kWithin20Percent);
      });
    };
    add("", "gpu/arrays");
    if (name != "T257" && name != "L1723") continue;
    add("/level1", "gpu/host");
    add("/cpu", "cpu/arrays");
  }
  for (const auto& row :
       {std::pair("V1778", "gpu"), {"150x3000x30000", "cpu"}}) {
    suite.Case(Format("auto/%s/reused_factor", row.first), [&] {
      const string setting = string(row.second) + "/arrays/";
      const TimedSolve ours = scenes[row.first].Whole(setting + "auto");
      const TimedSolve exact = scenes[row.first].Whole(setting + "dense_schur");
      return PerLinearSolve(ours, "our dense_schur", exact, kParity);
    });
  }
}

void ShapeCases(Suite& suite, Scenes& scenes) {
  constexpr double kAtMostTwice = 0.5;
  for (const string& processor : suite.Processors()) {
    const string setting = processor + "/host/dense_schur";
    const auto measure = [&](const auto& seconds_per_call) {
      const TimedSolve ours = scenes["T257_unlisted"].ToCost(setting);
      const TimedSolve listed = scenes["T257_per_image"].ToCost(setting);
      return Measurement{
          seconds_per_call(ours),
          Peer{"our <2; 4,3,3,4>", seconds_per_call(listed), kAtMostTwice},
          "<2; 7,5> per iteration, " + ours.Describe()};
    };
    suite.Case("shape/" + processor + "/solve", [&] {
      return measure(
          [](const TimedSolve& s) { return s.seconds / s.num_iterations(); });
    });
    suite.Case("shape/" + processor + "/linear_solver", [&] {
      return measure(std::mem_fn(&TimedSolve::SecondsPerLinearSolve));
    });
  }
}

void CrossoverCases(Suite& suite, Scenes& scenes) {
  if (!suite.settings().has_gpu) return;
  for (int observations = 1000; observations <= 64000; observations *= 2) {
    const string name = Format("%dx%dx%d", 6 + observations / 1000,
                               observations / 4, observations);
    for (const int level : {1, 3}) {
      suite.Case("crossover/" + name + "/" + LevelName(level), [&] {
        const auto solve = [&](const string& library) {
          return scenes[name].ToCost(library + "/dense_schur/" + Level(level));
        };
        const double cpu = solve("cpu").seconds, gpu = solve("cuda").seconds;
        return Beside(solve("gpu"),
                      {"the faster of our CPU (" + FormatSeconds(cpu) +
                           ") and GPU (" + FormatSeconds(gpu) + ")",
                       std::min(cpu, gpu)});
      });
    }
  }
}

void SolverCases(Suite& suite, Scenes& scenes) {
  // The target holds on the CPU, for all but the tiny scene.
  const auto cases = [&](const string& name, const string& solver,
                         double target, std::initializer_list<int> levels) {
    for (const int level : levels) {
      for (const string& processor : suite.Processors()) {
        const string what = solver + "/" + processor + "/";
        suite.Case("solvers/" + name + "/" + what + LevelName(level), [&] {
          Scene& scene = scenes[name];
          return Beside(scene.ToCost(what + Level(level)), "Ceres",
                        solver == "auto" ? FastestCeres(scene)
                                         : scene.ToCost("ceres/" + solver),
                        processor == "cpu" ? target : kParity);
        });
      }
    }
  };
  for (const string name : {"6x100x400", "40x6000x24000", "T257"}) {
    const double twice = name == "6x100x400" ? kParity : 2;
    cases(name, "dense_schur", kParity, {1, 2, 3});
    cases(name, "sparse_schur", twice, {1, 2, 3});
    cases(name, "iterative_schur", twice, {1, 2, 3});
    cases(name, "auto", kParity, {1, 2, 3});
    suite.Case("solvers/" + name + "/forwarded", [&] {
      const auto [ours, ceres] = scenes[name].ToCostInTurns(
          "gpu/host/sparse_normal_cholesky", "ceres/sparse_normal_cholesky");
      return Beside(ours, "Ceres", ceres);
    });
  }
  for (const string name : {"4x12x40", "6x30x120", "10x300x1200"})
    cases(name, "dense_normal_cholesky", kParity, {1, 2, 3});
}

void ThreadCases(Suite& suite, Scenes& scenes) {
  const std::set<int, std::greater<>> counts = {
      ThreadsFromFlags(), std::min(2, ThreadsFromFlags()), 1};
  for (const string name : {"T21", "L49", "sceaux11", "T257", "video177"}) {
    Scene& scene = scenes[name];
    for (const int count : counts) {
      const string threads = Format("/threads=%d", count);
      const string prefix = "cpu/" + name + threads + "/";
      for (const auto& level : {std::pair(1, 2.0), std::pair(3, 4.0)}) {
        suite.Case(prefix + LevelName(level.first), [&] {
          return Beside(
              scene.ToCost("cpu/auto/" + Level(level.first) + threads), "Ceres",
              FastestCeres(scene, threads), level.second);
        });
      }
      suite.Case(prefix + "linear_solver", [&] {
        const string solver =
            name == "video177" ? "/sparse_schur" : "/dense_schur";
        // That model starts within 0.1% of its final cost.
        const auto solve = name == "sceaux11" ? &Scene::Whole : &Scene::ToCost;
        const TimedSolve ours = (scene.*solve)("cpu/host" + threads + solver);
        const TimedSolve ceres = (scene.*solve)("ceres" + threads + solver);
        return PerLinearSolve(ours, "Ceres " + solver.substr(1), ceres, 3);
      });
    }
  }
}

void SlowCases(Suite& suite, Scenes& scenes) {
  suite.Case("slow/V744/level1/solve", [&] {
    return Beside(scenes["V744"].Whole("gpu/dense_schur/host"), "Ceres",
                  scenes["V744"].Whole("ceres/dense_schur"), suite.OnGpu(10));
  });
}

}  // namespace ceres_gpu::examples
