// The vector arithmetic of preconditioned conjugate gradients, written once for
// the host and the device. A Team is the threads that run a phase together:
//
//   team.ForEach(n, f)    calls f(i) for each i < n
//   team.Sum(n, f)        gives every thread the sum of the Sums f(i), added in
//                         a fixed order, once all threads have got there
//   team.is_leader()      is true for one thread

#ifndef CERES_GPU_INTERNAL_KRYLOV_CG_PHASES_H_
#define CERES_GPU_INTERNAL_KRYLOV_CG_PHASES_H_

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "ceres_gpu/host_device.h"
#include "krylov/cg_state.h"

namespace ceres_gpu::internal {

enum class CgPhase { kStart, kChooseDirection, kAdvance };

// All pointers are into the memory of whoever runs the phases.
struct CgData {
  std::int64_t size = 0;
  const double* rhs = nullptr;
  const double* weights = nullptr;  // Null for all ones.
  double* solution = nullptr;
  double* residual = nullptr;
  double* direction = nullptr;
  double* image = nullptr;  // M^-1 r, and later in the step A p.
  CgState* state = nullptr;
  CgStoppingRule rule;

  CERES_GPU_INLINE double weight(std::int64_t i) const {
    return weights == nullptr ? 1.0 : weights[i];
  }
};

struct Sums {
  double first;
  double second;

  CERES_GPU_INLINE Sums operator+(const Sums& other) const {
    return {first + other.first, second + other.second};
  }
};

CERES_GPU_INLINE bool IsPositiveAndFinite(double value) {
  return value > 0.0 && value <= DBL_MAX;
}

// x = 0, r = b.
template <class Team>
CERES_GPU_INLINE CgState StartCg(const Team& team, const CgData& data) {
  // Below this, the residual's squares would underflow before it converged.
  constexpr double kMinSquaredNorm = 1e-250;
  const Sums sums = team.Sum(data.size, [&](std::int64_t i) {
    const double rhs = data.rhs[i];
    const double weighted = rhs * data.weight(i);
    data.residual[i] = rhs;
    data.solution[i] = 0.0;
    return Sums{weighted * weighted, std::fabs(rhs)};
  });
  CgState state;
  state.rhs_norm = state.residual_norm = std::sqrt(sums.first);
  if (sums.second == 0.0) {
    state.status = CgStatus::kConverged;
  } else if (!IsPositiveAndFinite(sums.first - kMinSquaredNorm)) {
    state.status = CgStatus::kBreakdown;
  }
  return state;
}

// With z = M^-1 r: rho = r'z, p = z + (rho / previous rho) p.
template <class Team>
CERES_GPU_INLINE CgState ChooseCgDirection(const Team& team, const CgData& data,
                                           CgState state) {
  const Sums rho = team.Sum(data.size, [&](std::int64_t i) {
    return Sums{data.residual[i] * data.image[i], 0.0};
  });
  const bool is_first = state.num_iterations == 0;
  const double beta = is_first ? 0.0 : rho.first / state.rho;
  team.ForEach(data.size, [&](std::int64_t i) {
    data.direction[i] =
        data.image[i] + (is_first ? 0.0 : beta * data.direction[i]);
  });
  state.rho = rho.first;
  if (!IsPositiveAndFinite(state.rho)) state.status = CgStatus::kBreakdown;
  return state;
}

// With q = A p: alpha = rho / p'q, x += alpha p, r -= alpha q. That lowers Q by
// alpha rho / 2.
template <class Team>
CERES_GPU_INLINE CgState AdvanceCg(const Team& team, const CgData& data,
                                   CgState state) {
  const Sums curvature = team.Sum(data.size, [&](std::int64_t i) {
    return Sums{data.direction[i] * data.image[i], 0.0};
  });
  const double alpha = state.rho / curvature.first;
  if (!IsPositiveAndFinite(alpha)) {
    state.status =
        curvature.first <= 0.0 ? CgStatus::kIndefinite : CgStatus::kBreakdown;
    return state;
  }
  const Sums squares = team.Sum(data.size, [&](std::int64_t i) {
    const double weight = data.weight(i);
    const double x = data.solution[i] + alpha * data.direction[i];
    const double r = data.residual[i] - alpha * data.image[i];
    data.solution[i] = x;
    data.residual[i] = r;
    return Sums{(r * weight) * (r * weight), (x / weight) * (x / weight)};
  });
  const double decrease = alpha * state.rho / 2;
  state.model_decrease += decrease;
  state.residual_norm = std::sqrt(squares.first);
  ++state.num_iterations;

  const CgStoppingRule& rule = data.rule;
  const double gain = decrease / state.model_decrease;
  const bool meets_rule =
      state.residual_norm <=
          rule.backward_error * (std::sqrt(squares.second) + state.rhs_norm) ||
      gain < rule.gain || gain * state.num_iterations < rule.eta;
  if (!(squares.first + squares.second <= DBL_MAX)) {
    state.status = CgStatus::kBreakdown;
  } else if (state.residual_norm == 0.0 ||
             (meets_rule && state.num_iterations >= rule.min_iterations)) {
    state.status = CgStatus::kConverged;
  } else if (state.num_iterations >= rule.max_iterations) {
    state.status = CgStatus::kOutOfIterations;
  }
  return state;
}

// Does nothing once the solve has stopped.
template <class Team>
CERES_GPU_INLINE void RunCgPhase(const Team& team, CgPhase phase,
                                 const CgData& data) {
  CgState state;
  if (phase == CgPhase::kStart) {
    state = StartCg(team, data);
  } else {
    state = *data.state;
    if (!state.running()) return;
    state = phase == CgPhase::kChooseDirection
                ? ChooseCgDirection(team, data, state)
                : AdvanceCg(team, data, state);
  }
  if (team.is_leader()) *data.state = state;
}

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_KRYLOV_CG_PHASES_H_
