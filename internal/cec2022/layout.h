// The shape of one CEC 2022 function in one dimension. All twelve have the form
//
//   z_k  = A_k (x - o_k)                    for each component k,
//   g_k  = sum of basic functions, each on one slice ("part") of z_k,
//   F(x) = blend of the g_k + F*.
//
// F1..F5 have one component with one part, the hybrids F6..F8 one component
// with several parts, and the compositions F9..F12 several components with one
// part each. A Layout is trivially copyable, so kernels take it by value.

#ifndef CERES_GPU_INTERNAL_CEC2022_LAYOUT_H_
#define CERES_GPU_INTERNAL_CEC2022_LAYOUT_H_

#include "ceres_gpu/cec2022_instance.h"

namespace ceres_gpu::cec2022 {

enum class Basic {
  kZakharov,
  kRosenbrock,
  kSchafferF7,
  kRastrigin,
  kLevy,
  kLevyAtOne,  // gpu-benchmarks' Levy, whose minimum is at z = (1, ..., 1).
  kBentCigar,
  kDiscus,
  kElliptic,
  kHgBat,
  kHappyCat,
  kKatsuura,
  kAckley,
  kGriewank,
  kGrieRosen,
  kSchafferF6,
  kSchwefel,
};

// F7 has six parts, and F12 six components.
inline constexpr int kMaxParts = 6;
inline constexpr int kMaxComponents = 6;

struct Part {
  Basic basic = Basic::kZakharov;
  int first = 0;  // The slice is z[first .. first + length).
  int length = 0;
  // Row first + i of A_k is `scale` times row source + i of the shuffled M_k.
  int source = 0;
  double scale = 1;
  double katsuura_exponent = 0;  // 10 / length^1.2.
};

struct Component {
  int first_part = 0;
  int num_parts = 0;
  // The place of A_k among the plan's matrices, or -1 if A_k is its part's
  // scale times the identity.
  int matrix = -1;
  // The blend gives lambda g_k + bias the weight exp(-decay d^2) / d, where
  // d = |x - o_k|.
  double lambda = 1;
  double bias = 0;
  double decay = 0;
};

struct Layout {
  int dimension = 0;
  int num_components = 0;
  int num_matrices = 0;
  double optimum = 0;
  // If not 0, each entry of x - o is scaled by this and rounded to halves
  // before A is applied (gpu-benchmarks' F4).
  double step_scale = 0;
  Component components[kMaxComponents];
  Part parts[kMaxParts];
};

// Throws std::invalid_argument, naming the cause, if the function does not
// exist in that dimension.
Layout MakeLayout(int function, int dimension, Definition definition);

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_INTERNAL_CEC2022_LAYOUT_H_
