#include <dlfcn.h>

#include <cstddef>
#include <mutex>

#include "cholesky/tile_routines.h"

// Fortran passes the length of each character argument last.
template <class Real>
using Potrf = void(const char* uplo, const int* n, Real* a, const int* lda,
                   int* info, std::size_t);
template <class Real>
using Trsm = void(const char* side, const char* uplo, const char* trans,
                  const char* diag, const int* m, const int* n,
                  const Real* alpha, const Real* a, const int* lda, Real* b,
                  const int* ldb, std::size_t, std::size_t, std::size_t,
                  std::size_t);
template <class Real>
using Syrk = void(const char* uplo, const char* trans, const int* n,
                  const int* k, const Real* alpha, const Real* a,
                  const int* lda, const Real* beta, Real* c, const int* ldc,
                  std::size_t, std::size_t);
template <class Real>
using Gemm = void(const char* transa, const char* transb, const int* m,
                  const int* n, const int* k, const Real* alpha, const Real* a,
                  const int* lda, const Real* b, const int* ldb,
                  const Real* beta, Real* c, const int* ldc, std::size_t,
                  std::size_t);

extern "C" {
Potrf<float> spotrf_;
Potrf<double> dpotrf_;
Trsm<float> strsm_;
Trsm<double> dtrsm_;
Syrk<float> ssyrk_;
Syrk<double> dsyrk_;
Gemm<float> sgemm_;
Gemm<double> dgemm_;
}

namespace ceres_gpu::internal {
namespace {

template <class Real, class Single, class Double>
auto Pick(Single* for_float, Double* for_double) {
  if constexpr (sizeof(Real) == sizeof(float)) {
    return for_float;
  } else {
    return for_double;
  }
}

template <class Real>
bool Factor(int tile_size, int rows, Real* a) {
  int info = 0;
  Pick<Real>(spotrf_, dpotrf_)("L", &rows, a, &tile_size, &info, 1);
  return info == 0;
}

template <class Real>
void Solve(int tile_size, int rows, const Real* l, Real* b) {
  const Real one = 1;
  Pick<Real>(strsm_, dtrsm_)("R", "L", "T", "N", &rows, &tile_size, &one, l,
                             &tile_size, b, &tile_size, 1, 1, 1, 1);
}

template <class Real>
void SubtractProduct(int tile_size, int rows, const Real* a, const Real* b,
                     Real* c) {
  const Real one = 1;
  const Real minus_one = -1;
  if (a == b) {
    Pick<Real>(ssyrk_, dsyrk_)("L", "N", &rows, &tile_size, &minus_one, a,
                               &tile_size, &one, c, &tile_size, 1, 1);
  } else {
    Pick<Real>(sgemm_, dgemm_)("N", "T", &rows, &tile_size, &tile_size,
                               &minus_one, a, &tile_size, b, &tile_size, &one,
                               c, &tile_size, 1, 1);
  }
}

// OpenBLAS would start its own threads under each of ours. Its thread count
// belongs to the whole process, so the last factorisation to end restores it.
class SingleThreadedBlas {
 public:
  SingleThreadedBlas() {
    Shared& shared = GetShared();
    const std::lock_guard lock(shared.mutex);
    if (shared.num_users++ > 0 || shared.set == nullptr) return;
    shared.previous = shared.get();
    shared.set(1);
  }
  SingleThreadedBlas(const SingleThreadedBlas&) = delete;
  SingleThreadedBlas& operator=(const SingleThreadedBlas&) = delete;
  ~SingleThreadedBlas() {
    Shared& shared = GetShared();
    const std::lock_guard lock(shared.mutex);
    if (--shared.num_users == 0 && shared.set != nullptr)
      shared.set(shared.previous);
  }

 private:
  struct Shared {
    // Both are null with any other BLAS.
    int (*get)() = reinterpret_cast<int (*)()>(
        dlsym(RTLD_DEFAULT, "openblas_get_num_threads"));
    void (*set)(int) = reinterpret_cast<void (*)(int)>(
        dlsym(RTLD_DEFAULT, "openblas_set_num_threads"));
    std::mutex mutex;
    int num_users = 0;
    int previous = 1;
  };

  static Shared& GetShared() {
    static Shared shared;
    return shared;
  }
};

std::shared_ptr<void> ConfineThreads() {
  return std::make_shared<SingleThreadedBlas>();
}

}  // namespace

template <class Real>
TileRoutines<Real> LapackTileRoutines() {
  // BLAS repacks its operands at every call, which a large tile pays back.
  return {Factor<Real>, Solve<Real>, SubtractProduct<Real>, ConfineThreads,
          4 * kHostTileMultiple};
}

template TileRoutines<float> LapackTileRoutines();
template TileRoutines<double> LapackTileRoutines();

}  // namespace ceres_gpu::internal
