// Cholesky factorisation and solves on host threads. One task finishes a tile,
//
//   T = A(i, j) - sum over k < j of L(i, k) L(j, k)'
//   L(i, j) = chol(T) if i = j, else T L(j, j)^-T,
//
// and waits only for tasks that started before it. The tile size follows from
// the matrix's size alone, so any number of threads gives the same bits.

#ifndef CERES_GPU_INTERNAL_CHOLESKY_HOST_FACTORIZATION_H_
#define CERES_GPU_INTERNAL_CHOLESKY_HOST_FACTORIZATION_H_

#include <cstdint>
#include <memory>

#include "ceres_gpu/dense_cholesky.h"
#include "cholesky/backend.h"

namespace ceres_gpu::internal {

std::unique_ptr<Factorization> CreateHostFactorization(
    const DenseCholesky::Options& options, Precision precision,
    std::int64_t size);

// In FP64, which takes the most.
std::int64_t HostFactorizationBytes(const DenseCholesky::Options& options,
                                    std::int64_t size);

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_CHOLESKY_HOST_FACTORIZATION_H_
