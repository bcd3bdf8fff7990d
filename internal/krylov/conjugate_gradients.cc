#include "krylov/conjugate_gradients.h"

#include <algorithm>
#include <utility>

#include "platform/parallel_for.h"

namespace ceres_gpu::internal {
namespace {

constexpr int kNumVectors = 3;

// Each vector starts on a cache line.
std::int64_t VectorStride(std::int64_t size) { return RoundUp(size, 16); }

// One thread: beside the operators, the phases take no time.
struct HostTeam {
  bool is_leader() const { return true; }

  template <class Body>
  void ForEach(std::int64_t size, const Body& body) const {
    for (std::int64_t i = 0; i < size; ++i) body(i);
  }

  template <class Term>
  Sums Sum(std::int64_t size, const Term& term) const {
    Sums total = {};
    for (std::int64_t i = 0; i < size; ++i) total = total + term(i);
    return total;
  }
};

class HostCgBackend final : public CgBackend {
 public:
  Memory& memory() override { return HostMemory(); }
  bool is_asynchronous() const override { return false; }
  void Run(CgPhase phase, const CgData& data) override {
    RunCgPhase(HostTeam(), phase, data);
  }
  CgState Read(const CgState* state) override { return *state; }
};

}  // namespace

std::unique_ptr<CgBackend> CreateHostCgBackend() {
  return std::make_unique<HostCgBackend>();
}

ConjugateGradients::ConjugateGradients(std::unique_ptr<CgBackend> backend,
                                       std::int64_t size)
    : backend_(std::move(backend)),
      size_(size),
      vectors_(backend_->memory(), kNumVectors * VectorStride(size)),
      state_(backend_->memory(), 1) {}

std::int64_t ConjugateGradients::WorkspaceBytes(std::int64_t size) {
  return kNumVectors * VectorStride(size) * std::int64_t{sizeof(double)} +
         std::int64_t{sizeof(CgState)};
}

CgState ConjugateGradients::Solve(const System& system,
                                  const CgStoppingRule& rule,
                                  int expected_iterations, double* solution) {
  CgData data;
  data.size = size_;
  data.rhs = system.rhs;
  data.weights = system.preconditioner.weights;
  data.solution = solution;
  data.residual = vectors_.data();
  data.direction = data.residual + VectorStride(size_);
  data.image = data.direction + VectorStride(size_);
  data.state = state_.data();
  data.rule = rule;

  backend_->Run(CgPhase::kStart, data);
  const bool runs_ahead = backend_->is_asynchronous();
  CgState state = runs_ahead ? CgState() : backend_->Read(data.state);
  while (state.running()) {
    // A needless step costs about as much as a needless look. Past the expected
    // count, batches grow with the number of steps taken.
    const int batch = state.num_iterations == 0
                          ? expected_iterations
                          : std::max(2, state.num_iterations / 4);
    const int steps_left = rule.max_iterations - state.num_iterations;
    const int steps = runs_ahead ? std::max(1, std::min(batch, steps_left)) : 1;
    for (int step = 0; step < steps; ++step) {
      system.preconditioner.apply(data.residual, data.image, data.state);
      backend_->Run(CgPhase::kChooseDirection, data);
      system.multiply(data.direction, data.image, data.state);
      backend_->Run(CgPhase::kAdvance, data);
    }
    state = backend_->Read(data.state);
  }
  return state;
}

}  // namespace ceres_gpu::internal
