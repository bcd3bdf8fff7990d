#include "linear/reduced_solver.h"

namespace ceres_gpu::internal::CERES_GPU_SIDE {

FormedReducedSolver::FormedReducedSolver(Executor& executor,
                                         const ReducedSystem& system)
    : system_(system), eliminator_(executor, system.structure) {
  if (system.size() == 0) return;
  product_ =
      SchurProduct::Create(executor, system.structure.f.view, eliminator_.z(),
                           system.structure.columns.reduced_begin_on_host);
}

void FormedReducedSolver::Eliminate(double* rhs) {
  eliminator_.Eliminate(system_.equations, system_.damping, rhs);
  if (!product_) return;
  product_->Form(system_.equations.jacobian(), eliminator_.z_values(),
                 system_.reduced_damping(), target());
}

}  // namespace ceres_gpu::internal::CERES_GPU_SIDE
