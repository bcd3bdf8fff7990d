// The groups of cases. benchmarks/README.md says what each measures.

#ifndef CERES_GPU_BENCHMARKS_SUITE_CASES_H_
#define CERES_GPU_BENCHMARKS_SUITE_CASES_H_

#include "suite/scenes.h"
#include "suite/suite.h"

namespace ceres_gpu::examples {

// small_cases.cc. It checks that CUDA stays off, so it has to come first.
void SmallCases(Suite& suite);

// solve_cases.cc
void ArraysCases(Suite& suite, Scenes& scenes);
void WholeCases(Suite& suite, Scenes& scenes);
void VersusCases(Suite& suite, Scenes& scenes);
void AutoCases(Suite& suite, Scenes& scenes);
void ShapeCases(Suite& suite, Scenes& scenes);
void CrossoverCases(Suite& suite, Scenes& scenes);
void SolverCases(Suite& suite, Scenes& scenes);
void ThreadCases(Suite& suite, Scenes& scenes);
void SlowCases(Suite& suite, Scenes& scenes);

// kernel_cases.cc
void CholeskyCases(Suite& suite);
void CecCases(Suite& suite);

// file_cases.cc
void FileCases(Suite& suite);

// process_cases.cc
void ProcessCases(Suite& suite);
void LauncherCases(Suite& suite);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_BENCHMARKS_SUITE_CASES_H_
