// Preconditioned conjugate gradients for a symmetric positive definite A, from
// x = 0, on vectors in host or device memory. Results repeat bit for bit if the
// two operators' do.

#ifndef CERES_GPU_INTERNAL_KRYLOV_CONJUGATE_GRADIENTS_H_
#define CERES_GPU_INTERNAL_KRYLOV_CONJUGATE_GRADIENTS_H_

#include <cstdint>
#include <functional>
#include <memory>

#include "krylov/cg_phases.h"
#include "krylov/cg_state.h"
#include "platform/memory.h"

namespace ceres_gpu::internal {

class DeviceContext;

// Where the vectors are, and what runs the phases on them.
class CgBackend {
 public:
  virtual ~CgBackend() = default;

  virtual Memory& memory() = 0;
  // Whether Run only enqueues, so that Read costs a round trip.
  virtual bool is_asynchronous() const = 0;
  virtual void Run(CgPhase phase, const CgData& data) = 0;
  virtual CgState Read(const CgState* state) = 0;
};

std::unique_ptr<CgBackend> CreateHostCgBackend();
// Works on the context's stream. Defined only in builds with CUDA.
std::unique_ptr<CgBackend> CreateDeviceCgBackend(DeviceContext* context);

class ConjugateGradients {
 public:
  // output = operator * input. A device is given steps ahead of time, so its
  // operators can be called after the solve has stopped. `state`, which is in
  // the back end's memory, lets their kernels see that and return at once.
  using Operator = std::function<void(const double* input, double* output,
                                      const CgState* state)>;

  struct Preconditioner {
    Operator apply;
    // The W of CgStoppingRule; null for the identity.
    const double* weights = nullptr;
  };

  struct System {
    Operator multiply;
    Preconditioner preconditioner;
    const double* rhs = nullptr;
  };

  ConjugateGradients(std::unique_ptr<CgBackend> backend, std::int64_t size);

  static std::int64_t WorkspaceBytes(std::int64_t size);

  // A device runs `expected_iterations` steps before the host first looks,
  // which affects the time only. `solution` may be the right-hand side.
  CgState Solve(const System& system, const CgStoppingRule& rule,
                int expected_iterations, double* solution);

 private:
  std::unique_ptr<CgBackend> backend_;
  std::int64_t size_;
  Buffer<double> vectors_;
  Buffer<CgState> state_;
};

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_KRYLOV_CONJUGATE_GRADIENTS_H_
