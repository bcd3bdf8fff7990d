// Every residual depends on at most four numbers: an entry z, the next entry,
// and two running totals a and b. A Jet over those four gives its partial
// derivatives, and the chain rule combines their four gradients. The notation
// is that of basic_functions.h.

#include "cec2022/residuals.h"

#include <cmath>
#include <cstddef>

#include "Eigen/Core"
#include "cec2022/basic_functions.h"
#include "ceres/jet.h"

namespace ceres_gpu::cec2022 {
namespace {

using Jet = ceres::Jet<double, 4>;

class Recorder {
 public:
  Recorder(const Slice& slice,
           const std::function<void(double, const double*)>& emit)
      : slice_(slice), emit_(emit) {
    for (Eigen::VectorXd* gradient : {&a_gradient_, &b_gradient_, &gradient_}) {
      gradient->setZero(slice.gradient_size);
    }
  }

  int n() const { return slice_.part.length; }

  // Calls visit(z) for entries [first, end), with Next() and Coefficient() set.
  template <typename Visit>
  void ForEntries(int first, int end, const Visit& visit) {
    for (i_ = first; i_ < end; ++i_) visit(Jet(slice_.z[i_], kEntry));
  }
  template <typename Visit>
  void ForAll(const Visit& visit) {
    ForEntries(0, n(), visit);
  }
  template <typename Visit>
  void ForAllButLast(const Visit& visit) {
    ForEntries(0, n() - 1, visit);
  }
  Jet Next() const { return Jet(slice_.z[(i_ + 1) % n()], kNext); }
  double Coefficient() const { return slice_.coefficients[i_]; }

  // The totals begin at 0. A Jet made from one is stale once that is set.
  Jet a() const { return Jet(a_, kA); }
  Jet b() const { return Jet(b_, kB); }
  void SetA(const Jet& value) { a_ = Assign(value, &a_gradient_); }
  void SetB(const Jet& value) { b_ = Assign(value, &b_gradient_); }

  void Emit(const Jet& residual) {
    ApplyChainRule(residual);
    emit_(residual.a, gradient_.data());
  }

 private:
  enum Input { kEntry, kNext, kA, kB };

  double Assign(const Jet& value, Eigen::VectorXd* gradient) {
    ApplyChainRule(value);
    gradient->swap(gradient_);
    return value.a;
  }

  // A partial derivative that does not exist counts as 0.
  void ApplyChainRule(const Jet& value) {
    if (slice_.gradient_size == 0) return;
    gradient_.setZero();
    for (const Input input : {kEntry, kNext, kA, kB}) {
      const double partial = value.v[input];
      if (partial == 0 || !std::isfinite(partial)) continue;
      const std::ptrdiff_t row = input == kEntry ? i_ : (i_ + 1) % n();
      if (input == kA || input == kB) {
        gradient_ += partial * (input == kA ? a_gradient_ : b_gradient_);
      } else if (slice_.matrix == nullptr) {
        gradient_[row] += partial * slice_.part.scale;
      } else {
        gradient_ += partial * Eigen::VectorXd::Map(
                                   slice_.matrix + row * gradient_.size(),
                                   gradient_.size());
      }
    }
  }

  const Slice& slice_;
  const std::function<void(double, const double*)>& emit_;
  int i_ = 0;
  double a_ = 0;
  double b_ = 0;
  Eigen::VectorXd a_gradient_;
  Eigen::VectorXd b_gradient_;
  Eigen::VectorXd gradient_;
};

// Below this, three terms of each series here are exact to rounding.
constexpr double kSeriesLimit = 1e-5;

// (1 - exp(-t)) / t.
Jet Phi(const Jet& t) {
  return t.a < kSeriesLimit ? 1.0 - t / 2.0 + t * t / 6.0 : -expm1(-t) / t;
}

// (sin(s) / s)^2, from s^2.
Jet SincSquared(const Jet& s2) {
  return s2.a < kSeriesLimit ? 1.0 - s2 / 3.0 + s2 * s2 * (2.0 / 45)
                             : Square(sin(sqrt(s2))) / s2;
}

void Zakharov(Recorder& r) {
  r.ForAll([&](const Jet& z) {
    r.Emit(z);
    r.SetA(r.a() + r.Coefficient() * z);
  });
  r.Emit(r.a());
  r.Emit(Square(r.a()));
}

void Rosenbrock(Recorder& r) {
  r.ForAllButLast([&](const Jet& z) {
    r.Emit(10.0 * (z * (z + 2.0) - r.Next()));
    r.Emit(z);
  });
}

// g = a^2 / (n - 1)^2 with a = sum t, and each pair carries its share t a.
void SchafferF7(Recorder& r) {
  const auto term = [](const Jet& s2) {
    return pow(s2, 0.25) * (1.0 + Square(sin(50.0 * pow(s2, 0.1))));
  };
  const auto squared_radius = [&](const Jet& z) {
    return z * z + Square(r.Next());
  };
  r.ForAllButLast([&](const Jet& z) {
    const Jet s2 = squared_radius(z);
    if (s2.a > 0) r.SetA(r.a() + term(s2));
  });
  r.ForAllButLast([&](const Jet& z) {
    const Jet s2 = squared_radius(z);
    const Jet q =
        s2.a > 0 ? sqrt(term(s2) * r.a() / s2) / (r.n() - 1.0) : Jet(0.0);
    r.Emit(q * z);
    r.Emit(q * r.Next());
  });
}

void Rastrigin(Recorder& r) {
  r.ForAll([&](const Jet& z) {
    r.Emit(z);
    r.Emit(std::sqrt(20.0) * sin(M_PI * z));
  });
}

void Levy(Recorder& r, double origin) {
  const auto quarter = [&](const Jet& z) { return (z - origin) / 4.0; };
  r.ForEntries(0, 1, [&](const Jet& z) { r.Emit(sin(M_PI * quarter(z))); });
  r.ForAll([&](const Jet& z) { r.Emit(quarter(z)); });
  r.ForAllButLast([&](const Jet& z) {
    r.Emit(std::sqrt(10.0) * quarter(z) * sin(M_PI * quarter(z) + 1.0));
  });
  r.ForEntries(r.n() - 1, r.n(), [&](const Jet& z) {
    r.Emit(quarter(z) * sin(2 * M_PI * quarter(z)));
  });
}

void WeightedSphere(Recorder& r) {
  r.ForAll([&](const Jet& z) { r.Emit(std::sqrt(r.Coefficient()) * z); });
}

void HgBatOrHappyCat(Recorder& r, bool is_hg_bat) {
  r.ForAll([&](const Jet& z) {
    r.Emit(z / std::sqrt(2.0 * r.n()));
    r.SetA(r.a() + z * z);
    r.SetB(r.b() + z);
  });
  r.Emit(sqrt(Ridge(is_hg_bat, r.a(), r.b(), 1.0 * r.n())));
}

// With the factors p_i, prod p - 1 = sum (p_i - 1) p_1 ... p_(i-1), and a is
// the logarithm of that running product.
void Katsuura(Recorder& r, double exponent) {
  r.ForAll([&](const Jet& z) {
    const Jet log_factor =
        exponent * log1p(r.Coefficient() * KatsuuraDistances<double>(z));
    r.Emit(sqrt(10.0 * expm1(log_factor) * exp(r.a())) / (1.0 * r.n()));
    r.SetA(r.a() + log_factor);
  });
}

// With q^2 = mean z^2 and m = 2 mean sin^2(pi z), g = 4 q Phi(q / 5) + e m
// Phi(m).
void Ackley(Recorder& r) {
  const double n = r.n();
  r.ForAll([&](const Jet& z) {
    r.SetA(r.a() + z * z / n);
    r.SetB(r.b() + Square(sin(M_PI * z)) * (2 / n));
  });
  const Jet q = sqrt(r.a());
  const Jet cone = q.a > 0 ? sqrt(4.0 * Phi(0.2 * q) / (n * q)) : Jet(0.0);
  const Jet ripple = sqrt(Phi(r.b()) * (2 * M_E / n));
  r.ForAll([&](const Jet& z) {
    r.Emit(cone * z);
    r.Emit(ripple * sin(M_PI * z));
  });
}

// With a the running product of cosines, 1 - a = ((1 - a^2) + (1 - a)^2) / 2,
// and 1 - a^2 is the sum of each sine times the product before it, squared.
void Griewank(Recorder& r) {
  r.SetA(Jet(1.0));
  r.ForAll([&](const Jet& z) {
    const Jet angle = 2 * M_PI * r.Coefficient() * z;
    r.Emit(z / std::sqrt(4000.0));
    r.Emit(M_SQRT1_2 * r.a() * sin(angle));
    r.SetA(r.a() * cos(angle));
  });
  r.Emit(M_SQRT1_2 * (1.0 - r.a()));
}

void GrieRosen(Recorder& r) {
  r.ForAll([&](const Jet& z) {
    const Jet t = RosenbrockTerm<double>(z, r.Next());
    r.Emit(t / std::sqrt(4000.0));
    r.Emit(M_SQRT2 * sin(t / 2.0));
  });
}

void SchafferF6(Recorder& r) {
  r.ForAll([&](const Jet& z) {
    const Jet s2 = z * z + Square(r.Next());
    const Jet q =
        sqrt(SincSquared(s2) + 0.001 + 5e-7 * s2) / (1.0 + 0.001 * s2);
    r.Emit(q * z);
    r.Emit(q * r.Next());
  });
}

// The signed root of each term. The term cancels near its zero, so there it is
// a Taylor series, whose error is below 3e-13.
void Schwefel(Recorder& r) {
  constexpr double kZero = 1.3247842731e-7;
  constexpr double kSeriesRadius = 0.05;
  r.ForAll([&](const Jet& z) {
    const Jet d = z - kZero;
    if (std::abs(d.a) < kSeriesRadius) {
      return r.Emit(d * sqrt(0.1261835310863219 +
                             d * (4.855353720209e-5 - 6.34645433494e-6 * d)));
    }
    r.Emit(std::copysign(1.0, d.a) *
           sqrt(abs(SchwefelTerm<ScalarLanes<double, Jet>>(z, 1.0 * r.n()))));
  });
}

}  // namespace

void ForEachResidual(const Slice& slice,
                     const std::function<void(double, const double*)>& emit) {
  Recorder recorder(slice, emit);
  const Basic basic = slice.part.basic;
  switch (basic) {
    case Basic::kZakharov:
      return Zakharov(recorder);
    case Basic::kRosenbrock:
      return Rosenbrock(recorder);
    case Basic::kSchafferF7:
      return SchafferF7(recorder);
    case Basic::kRastrigin:
      return Rastrigin(recorder);
    case Basic::kLevy:
    case Basic::kLevyAtOne:
      return Levy(recorder, basic == Basic::kLevy ? 0 : 1);
    case Basic::kBentCigar:
    case Basic::kDiscus:
    case Basic::kElliptic:
      return WeightedSphere(recorder);
    case Basic::kHgBat:
    case Basic::kHappyCat:
      return HgBatOrHappyCat(recorder, basic == Basic::kHgBat);
    case Basic::kKatsuura:
      return Katsuura(recorder, slice.part.katsuura_exponent);
    case Basic::kAckley:
      return Ackley(recorder);
    case Basic::kGriewank:
      return Griewank(recorder);
    case Basic::kGrieRosen:
      return GrieRosen(recorder);
    case Basic::kSchafferF6:
      return SchafferF6(recorder);
    case Basic::kSchwefel:
      return Schwefel(recorder);
  }
}

}  // namespace ceres_gpu::cec2022
