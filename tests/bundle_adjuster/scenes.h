// Small scenes, and what tests ask about them.

#ifndef CERES_GPU_TESTS_BUNDLE_ADJUSTER_SCENES_H_
#define CERES_GPU_TESTS_BUNDLE_ADJUSTER_SCENES_H_

#include <stdexcept>
#include <string>

#include "bundle_adjuster/reconstruction.h"
#include "bundle_adjuster/synthetic_scene.h"

namespace ceres_gpu::examples {

inline BalScene Generate(const std::string& name, std::uint32_t seed = 1,
                         int num_threads = 2) {
  return GenerateScene(ParseSyntheticShape(name).value(), seed, num_threads);
}

// Solves with stock Ceres unless `api` is given.
inline Solver::Summary Refine(Reconstruction* reconstruction, int iterations,
                              std::optional<Api> api = std::nullopt) {
  Adjustment adjustment(/*robustify=*/false);
  reconstruction->AddTo(&adjustment);
  Adjustment::Run run = {api.value_or(Api::kHost), !api, {}};
  run.options.linear_solver_type = ceres::DENSE_SCHUR;
  run.options.max_num_iterations = iterations;
  const Solver::Summary summary = adjustment.Solve(run).summary;
  reconstruction->Update();
  return summary;
}

// The message of what `body` throws.
template <class Body>
std::string ErrorOf(const Body& body) {
  try {
    body();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

inline std::string Replaced(std::string text, const std::string& from,
                            const std::string& to) {
  for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos;
       at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

}  // namespace ceres_gpu::examples

#define EXPECT_CONTAINS(text, part) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, part, text)

#endif  // CERES_GPU_TESTS_BUNDLE_ADJUSTER_SCENES_H_
