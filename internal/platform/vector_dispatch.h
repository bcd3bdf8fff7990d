// Runs code with the widest vector instructions that the processor has, while
// the binary itself stays portable.

#ifndef CERES_GPU_INTERNAL_PLATFORM_VECTOR_DISPATCH_H_
#define CERES_GPU_INTERNAL_PLATFORM_VECTOR_DISPATCH_H_

#include <type_traits>

namespace ceres_gpu::internal {

// The number of doubles in a vector register.
template <int kDoubles>
using VectorWidth = std::integral_constant<int, kDoubles>;

// Flattening compiles all that `body` calls for the function's target.
template <class Body>
__attribute__((flatten)) void RunWithBaseline(const Body& body) {
  body(VectorWidth<2>());
}

#ifdef __x86_64__
template <class Body>
__attribute__((flatten, target("avx2,fma"))) void RunWithAvx2(
    const Body& body) {
  body(VectorWidth<4>());
}

template <class Body>
__attribute__((flatten,
               target("avx512f,avx512vl,avx512dq,avx512bw,avx2,fma"))) void
RunWithAvx512(const Body& body) {
  body(VectorWidth<8>());
}
#endif

// Calls body(VectorWidth<n>()), compiled for the best n up to kMaxWidth.
template <int kMaxWidth = 8, class Body>
void RunVectorized(const Body& body) {
#ifdef __x86_64__
  if constexpr (kMaxWidth >= 8) {
    if (__builtin_cpu_supports("avx512vl") &&
        __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512bw")) {
      return RunWithAvx512(body);
    }
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return RunWithAvx2(body);
#endif
  RunWithBaseline(body);
}

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PLATFORM_VECTOR_DISPATCH_H_
