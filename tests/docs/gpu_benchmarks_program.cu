// A program for sbcblab/gpu-benchmarks, for the nvcc line of docs/cec2022.md.

#include <cuda_benchmark_suite.cuh>

int main() {
  const double origin[2] = {};
  double value = 0;
  Zakharov<double>(2, 1).compute(origin, &value);
  return value == get_optimum(F_ZAKHAROV) ? 0 : 1;
}
