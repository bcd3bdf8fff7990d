// Differential evolution (DE/rand/1/bin) with its population on the GPU, and
// then a local solve from its best point.
//
//   cec2022_differential_evolution [FUNCTION [DIMENSION [GENERATIONS]]]

#include <thrust/device_vector.h>
#include <thrust/extrema.h>

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <vector>

#include "ceres_gpu/cec2022.h"
#include "ceres_gpu/cec2022_cost_function.h"
#include "ceres_gpu/solver.h"
#include "curand_kernel.h"

namespace cec = ceres_gpu::cec2022;

constexpr int kPopulation = 1024;
constexpr double kDifferenceWeight = 0.5;
constexpr double kCrossoverRate = 0.9;

// A thread makes one member's trial point; in generation 0, a random one.
__global__ void MakeTrials(int generation, int dimension, const double* members,
                           double* trials) {
  const int self = blockIdx.x * blockDim.x + threadIdx.x;
  curandStatePhilox4_32_10_t random;
  curand_init(generation, self, 0, &random);
  const auto other = [&] {
    return members + curand(&random) % kPopulation * dimension;
  };
  const double *a = other(), *b = other(), *c = other();
  const int forced = curand(&random) % dimension;
  for (int j = 0; j < dimension; ++j) {
    double x = members[self * dimension + j];
    if (j == forced || curand_uniform(&random) < kCrossoverRate) {
      x = a[j] + kDifferenceWeight * (b[j] - c[j]);
    }
    if (generation == 0 || fabs(x) > cec::kBound) {
      x = cec::kBound * (2 * curand_uniform_double(&random) - 1);
    }
    trials[self * dimension + j] = x;
  }
}

__global__ void KeepBetter(int dimension, const double* trials,
                           const double* trial_values, double* members,
                           double* values) {
  const int self = blockIdx.x * blockDim.x + threadIdx.x;
  if (trial_values[self] > values[self]) return;
  values[self] = trial_values[self];
  for (int j = self * dimension; j < (self + 1) * dimension; ++j) {
    members[j] = trials[j];
  }
}

// Returns the best member. Nothing leaves the GPU until then.
std::vector<double> Evolve(const cec::Instance& instance, int generations) {
  constexpr int kBlock = 64;
  const int dimension = instance.dimension;
  std::string error;
  const auto evaluator =
      cec::Evaluator<double>::Create(instance, {cec::Processor::kCuda}, &error);
  if (!evaluator) throw std::runtime_error(error);

  using Array = thrust::device_vector<double>;
  Array members(kPopulation * dimension), trials = members;
  Array values(kPopulation, INFINITY), trial_values = values;
  const auto raw = [](Array& array) { return array.data().get(); };
  for (int generation = 0; generation <= generations; ++generation) {
    MakeTrials<<<kPopulation / kBlock, kBlock>>>(generation, dimension,
                                                 raw(members), raw(trials));
    if (!evaluator->Evaluate(raw(trials), kPopulation, raw(trial_values),
                             &error)) {
      throw std::runtime_error(error);
    }
    KeepBetter<<<kPopulation / kBlock, kBlock>>>(
        dimension, raw(trials), raw(trial_values), raw(members), raw(values));
  }
  const auto best =
      thrust::min_element(values.begin(), values.end()) - values.begin();
  std::vector<double> x(dimension);
  thrust::copy_n(members.begin() + best * dimension, dimension, x.begin());
  return x;
}

int main(int argc, char** argv) try {
  const int function = argc > 1 ? std::atoi(argv[1]) : 2;
  const int dimension = argc > 2 ? std::atoi(argv[2]) : 20;
  const int generations = argc > 3 ? std::max(std::atoi(argv[3]), 0) : 1000;
  cec::Instance instance;
  std::string error;
  if (!cec::MakeSeededInstance(function, dimension, /*seed=*/1, &instance,
                               &error)) {
    throw std::runtime_error(error);
  }
  std::vector<double> x = Evolve(instance, generations);

  auto cost_function = cec::CreateCostFunction(instance, {}, &error);
  if (!cost_function) throw std::runtime_error(error);
  ceres::Problem problem;
  cec::AddBoundedResidualBlock(cost_function.release(), x.data(), &problem);
  ceres_gpu::Solver::Options options;
  options.linear_solver_type = ceres::DENSE_NORMAL_CHOLESKY;
  options.dense_linear_algebra_library_type = ceres::CUDA;
  ceres_gpu::Solver::Summary summary;
  ceres_gpu::Solve(options, &problem, &summary);
  if (!summary.IsSolutionUsable()) throw std::runtime_error(summary.message);
  std::printf("F%d - F* at D = %d: %.3e after %d generations, %.3e polished\n",
              function, dimension, summary.initial_cost, generations,
              summary.final_cost);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
