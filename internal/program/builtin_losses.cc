#include "program/builtin_losses.h"

#include <cmath>
#include <typeinfo>

#include "ceres/loss_function.h"

namespace ceres_gpu {

detail::Rho detail::HostLoss::Call(double s) const {
  double rho[3];
  function->Evaluate(s, rho);
  return {rho[0], rho[1], rho[2]};
}

namespace internal {
namespace {

using detail::BuiltinLoss;
using Kind = BuiltinLoss::Kind;

std::optional<BuiltinLoss> RecognizeTolerant(const detail::HostLoss& rho) {
  // The slope is the logistic function of (s - a) / b. Far from a it is too
  // close to 0 to tell a or b, so walk out to where it is not, and probe there.
  constexpr double kUsefulSlope = 1e-100;
  constexpr int kMaxHalvings = 2100;
  double s = 0;
  if (rho(s).slope < kUsefulSlope) {
    double low = 0;
    double high = 1e300;
    for (int i = 0; i < kMaxHalvings; ++i) {
      s = (low + high) / 2;
      const double slope = rho(s).slope;
      if (slope >= kUsefulSlope && slope <= 0.5) break;
      (slope < kUsefulSlope ? low : high) = s;
    }
  }
  const detail::Rho probe = rho(s);
  const double b = probe.slope * (1 - probe.slope) / probe.curvature;
  return BuiltinLoss{Kind::kTolerant,
                     s - b * std::log(probe.slope / (1 - probe.slope)), b};
}

std::optional<BuiltinLoss> Probe(const ceres::LossFunction& loss) {
  const std::type_info& type = typeid(loss);
  const detail::HostLoss rho{&loss};
  if (type == typeid(ceres::HuberLoss))
    return BuiltinLoss{Kind::kHuber, rho(0x1p200).slope * 0x1p100};
  if (type == typeid(ceres::TrivialLoss)) return BuiltinLoss{};
  if (type == typeid(ceres::SoftLOneLoss))
    return BuiltinLoss{Kind::kSoftLOne, std::sqrt(-0.5 / rho(0).curvature)};
  if (type == typeid(ceres::CauchyLoss))
    return BuiltinLoss{Kind::kCauchy, std::sqrt(-1 / rho(0).curvature)};
  if (type == typeid(ceres::ArctanLoss))
    return BuiltinLoss{Kind::kArctan, rho(1e150).value / M_PI_2};
  if (type == typeid(ceres::TukeyLoss))
    return BuiltinLoss{Kind::kTukey, std::sqrt(3 * rho(1e300).value)};
  if (type == typeid(ceres::TolerantLoss)) return RecognizeTolerant(rho);
  return std::nullopt;
}

}  // namespace

std::optional<BuiltinLoss> RecognizeLoss(const ceres::LossFunction* loss) {
  if (loss == nullptr) return BuiltinLoss{};
  const std::optional<BuiltinLoss> found = Probe(*loss);
  // An extreme parameter overflows the probe, and then the host evaluates.
  if (found && !(std::isfinite(found->a) && std::isfinite(found->b)))
    return std::nullopt;
  return found;
}

}  // namespace internal
}  // namespace ceres_gpu
