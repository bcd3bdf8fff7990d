// The C++ that the docs quote, where no example program has it.

#include <iostream>
#include <string>
#include <vector>

#include "ceres_gpu/cec2022.h"
#include "ceres_gpu/cec2022_cost_function.h"
#include "ceres_gpu/dense_cholesky.h"
#include "ceres_gpu/device_bench.h"
#include "ceres_gpu/solver.h"
#include "support/test_support.h"

namespace {

namespace cec = ceres_gpu::cec2022;

// Each snippet's function returns its error, or an empty string.

std::string SolveDense(ceres::DenseLinearAlgebraLibraryType library,
                       const double* values, int n, const double* rhs,
                       double* solution) {
  ceres_gpu::DenseCholesky::Options options;
  options.dense_linear_algebra_library_type = library;  // Such as ceres::CUDA.
  options.use_mixed_precision_solves = true;

  std::string error;
  const auto cholesky = ceres_gpu::DenseCholesky::Create(options, &error);
  if (cholesky == nullptr) return error;

  const auto result = cholesky->FactorAndSolve(
      {values, n, /*leading_dimension=*/n}, /*hints=*/{}, rhs, solution);
  if (!result.ok()) return result.message;
  return "";
}

TEST(Docs, DenseCholesky) {
  const double values[] = {4, 1, 1, 3}, rhs[] = {6, 7};
  double solution[2] = {};
  const auto library =
      ceres_gpu::test::WhyNoGpu().empty() ? ceres::CUDA : ceres::EIGEN;
  EXPECT_EQ(SolveDense(library, values, 2, rhs, solution), "");
  EXPECT_NEAR(solution[0], 1, 1e-14);
  EXPECT_NEAR(solution[1], 2, 1e-14);
}

std::string EvaluateF9(const double* points, int num_points, double* values) {
  std::string error;
  cec::Instance instance;
  if (!cec::MakeSeededInstance(/*function=*/9, /*dimension=*/20, /*seed=*/1,
                               &instance, &error))
    return error;
  const auto evaluator = cec::Evaluator<double>::Create(instance, {}, &error);
  if (evaluator == nullptr) return error;
  if (!evaluator->Evaluate(points, num_points, values, &error)) return error;
  return "";
}

std::string Minimize(const cec::Instance& instance, std::vector<double>& x,
                     ceres_gpu::Solver::Summary& summary) {
  std::string error;
  ceres::CostFunction* cost =
      cec::CreateCostFunction(instance, {/*split=*/true}, &error).release();
  if (cost == nullptr) return error;
  ceres::Problem problem;
  cec::AddBoundedResidualBlock(cost, x.data(), &problem);

  ceres_gpu::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_SCHUR;
  options.linear_solver_ordering = cec::EliminateFirstBlock(*cost, x.data());
  ceres_gpu::Solve(options, &problem, &summary);  // final_cost is F(x) - F*.
  return "";
}

TEST(Docs, Cec2022) {
  cec::Instance instance;
  ASSERT_TRUE(cec::MakeSeededInstance(9, 20, 1, &instance, nullptr));
  std::vector<double> x(20);
  ceres_gpu::Solver::Summary summary;
  EXPECT_EQ(Minimize(instance, x, summary), "");
  EXPECT_LT(summary.final_cost, summary.initial_cost);
  double value = 0;
  EXPECT_EQ(EvaluateF9(x.data(), 1, &value), "");
  EXPECT_NEAR(value, 2300 + summary.final_cost, 1e-10 * value);
}

std::string PrintScores(const std::string& path) {
  namespace bench = ceres_gpu::device_bench;
  bench::MachineResults machine;
  std::string error;
  if (!bench::ReadResults(path, &machine, &error)) return error;
  const bench::SummaryData summary(machine.devices, /*selected=*/0);
  for (const auto& row : summary.rows())
    std::cout << row.label << ' ' << row.score.value_or(0) << '\n';
  return "";
}

TEST(Docs, SummaryData) {
  testing::internal::CaptureStdout();
  EXPECT_EQ(PrintScores(CERES_GPU_REFERENCE), "");
  EXPECT_PRED_FORMAT2(testing::IsSubstring, "H100",
                      testing::internal::GetCapturedStdout());
}

}  // namespace
