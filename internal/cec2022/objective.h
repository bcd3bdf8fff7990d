// The steps of F(x) around the matrix product (see layout.h), shared by every
// evaluator: Step adjusts x - o, ComponentValue turns z_k into g_k, and Blend
// turns the g_k into F. L is the arithmetic, as in basic_functions.h.

#ifndef CERES_GPU_INTERNAL_CEC2022_OBJECTIVE_H_
#define CERES_GPU_INTERNAL_CEC2022_OBJECTIVE_H_

#include "cec2022/basic_functions.h"
#include "cec2022/layout.h"
#include "ceres_gpu/host_device.h"

// Formulas write T(2) for a constant of the type in use.
// NOLINTBEGIN(google-readability-casting)
namespace ceres_gpu::cec2022 {

// Whether gpu-benchmarks' F4 rounds this scaled entry of x - o.
template <typename L, typename V = typename L::Value>
CERES_GPU_INLINE auto IsRounded(const V& t) {
  return abs(t) > V(typename L::Scalar(0.5));
}

// An entry of x - o, after the rounding that Layout::step_scale asks for.
template <typename L, typename T = typename L::Scalar,
          typename V = typename L::Value>
CERES_GPU_INLINE V Step(const V& difference, T step_scale) {
  if (step_scale == 0) return difference;
  const V t = step_scale * difference;
  return L::Select(IsRounded<L>(t), T(0.5) * floor(T(2) * t + T(0.5)), t);
}

// An array as a function of the index.
template <typename V>
struct Strided {
  const V* first;
  int stride = 1;
  CERES_GPU_INLINE V operator()(int i) const { return first[i * stride]; }
};

// A team is the threads that share one point. ForEach calls use(i, load(i)) for
// this thread's share of [first, end); Sum and Product give each thread the
// whole team's result.
struct SingleThread {
  template <typename Load, typename Use>
  CERES_GPU_INLINE static void ForEach(int first, int end, const Load& load,
                                       const Use& use) {
    for (int i = first; i < end; ++i) use(i, load(i));
  }
  template <typename V>
  CERES_GPU_INLINE static V Sum(const V& v) {
    return v;
  }
  template <typename V>
  CERES_GPU_INLINE static V Product(const V& v) {
    return v;
  }
};

// One basic function of its slice of z.
template <typename Function, typename T, typename Entries, typename Team>
CERES_GPU_INLINE auto Reduce(Function g, const T* coefficients,
                             const Entries& z, const Team& team) {
  const int first = g.part.first;
  const int end = first + g.part.length;
  constexpr bool kWraps = Function::kTerms == Terms::kEvery;
  using Entry = typename Function::Input;
  // The compiler drops the loads that a function does not use.
  team.ForEach(
      first, kWraps ? end : end - 1,
      [&](int i) {
        return Entry{z(i), z(kWraps && i + 1 == end ? first : i + 1),
                     coefficients[i]};
      },
      [&](int, const Entry& entry) { g.Add(entry); });
  g.a = team.Sum(g.a);
  if constexpr (Function::kMerge == Merge::kSum) g.b = team.Sum(g.b);
  if constexpr (Function::kMerge == Merge::kProduct) g.b = team.Product(g.b);
  return g.Finish();
}

template <typename L, typename Entries, typename Team>
CERES_GPU_INLINE typename L::Value PartValue(
    const Part& part, const typename L::Scalar* coefficients, const Entries& z,
    const Team& team) {
  using G = BasicFunctions<L>;
  using T = typename L::Scalar;
  const auto reduce = [&](const auto& g) {
    return Reduce(g, coefficients, z, team);
  };
  switch (part.basic) {
    case Basic::kZakharov:
      return reduce(typename G::Zakharov{{part}});
    case Basic::kRosenbrock:
      return reduce(typename G::Rosenbrock{{part}});
    case Basic::kSchafferF7:
      return reduce(typename G::SchafferF7{{part}});
    case Basic::kRastrigin:
      return reduce(typename G::Rastrigin{{part}});
    case Basic::kLevy:
    case Basic::kLevyAtOne:
      return reduce(typename G::Levy{{part},
                                     T(part.basic == Basic::kLevy ? 0 : 1),
                                     z(part.first),
                                     z(part.first + part.length - 1)});
    case Basic::kBentCigar:
    case Basic::kDiscus:
    case Basic::kElliptic:
      return reduce(typename G::WeightedSphere{{part}});
    case Basic::kHgBat:
    case Basic::kHappyCat:
      return reduce(typename G::HgBatOrHappyCat{{part}});
    case Basic::kKatsuura:
      return reduce(typename G::Katsuura{{part}});
    case Basic::kAckley:
      return reduce(typename G::Ackley{{part}});
    case Basic::kGriewank:
      return reduce(typename G::Griewank{{part}});
    case Basic::kGrieRosen:
      return reduce(typename G::GrieRosen{{part}});
    case Basic::kSchafferF6:
      return reduce(typename G::SchafferF6{{part}});
    case Basic::kSchwefel:
      break;
  }
  return reduce(typename G::Schwefel{{part}});
}

// g_k, where z(i) is entry i of z_k and `coefficients` is the plan's array.
template <typename L, typename Entries, typename Team>
CERES_GPU_INLINE typename L::Value ComponentValue(
    const Layout& layout, int k, const typename L::Scalar* coefficients,
    const Entries& z, const Team& team) {
  const Component& component = layout.components[k];
  typename L::Value sum(typename L::Scalar(0));
  for (int p = 0; p < component.num_parts; ++p) {
    sum += PartValue<L>(layout.parts[component.first_part + p],
                        coefficients + k * layout.dimension, z, team);
  }
  return sum;
}

// A composition's weights exp(-decay_k d_k^2) / d_k, up to a common factor that
// keeps the largest from underflowing, in float too.
template <typename L>
class BlendWeights {
 public:
  using T = typename L::Scalar;
  using V = typename L::Value;

  // squared_distance(k) is d_k^2.
  template <typename Distances>
  CERES_GPU_INLINE BlendWeights(const Layout& layout,
                                const Distances& squared_distance) {
    V at_peak = squared_distance(0);
    peak_ = Exponent(layout.components[0], at_peak);
    for (int k = 1; k < layout.num_components; ++k) {
      const V exponent = Exponent(layout.components[k], squared_distance(k));
      at_peak = L::Select(exponent > peak_, squared_distance(k), at_peak);
      peak_ = L::Select(exponent > peak_, exponent, peak_);
    }
    log_largest_ = peak_ - T(0.5) * log(at_peak);
  }

  // Far outside the box all the organisers' weights underflow to 0, and their
  // program weighs the components equally.
  CERES_GPU_INLINE auto AreEqual() const {
    return log_largest_ < V(T(kLogOfSmallestDouble));
  }

  CERES_GPU_INLINE V operator()(const Component& component,
                                const V& squared_distance) const {
    const V weight = exp(Exponent(component, squared_distance) - peak_) /
                     sqrt(squared_distance + kLeastSquaredDistance);
    return L::Select(AreEqual(), V(T(1)), weight);
  }

 private:
  static constexpr double kLogOfSmallestDouble = -745.13;
  // At d = 0 the weight is the organisers' 1e99, or 1e18 in float.
  static constexpr T kLeastSquaredDistance =
      static_cast<T>(sizeof(T) == sizeof(double) ? 1e-198 : 1e-36);

  CERES_GPU_INLINE static V Exponent(const Component& component,
                                     const V& squared_distance) {
    return T(-component.decay) * squared_distance;
  }

  V peak_;
  V log_largest_;
};

// F(x), from value(k) = g_k and, in a composition, squared_distance(k) = d_k^2.
template <typename L, typename Distances, typename Values>
CERES_GPU_INLINE typename L::Value Blend(const Layout& layout,
                                         const Distances& squared_distance,
                                         const Values& value) {
  using T = typename L::Scalar;
  using V = typename L::Value;
  if (layout.num_components == 1) return value(0) + T(layout.optimum);
  const BlendWeights<L> weights(layout, squared_distance);
  V sum(T(0));
  V total_weight(T(0));
  for (int k = 0; k < layout.num_components; ++k) {
    const Component& component = layout.components[k];
    const V weight = weights(component, squared_distance(k));
    sum += weight * (T(component.lambda) * value(k) + T(component.bias));
    total_weight += weight;
  }
  return sum / total_weight + T(layout.optimum);
}

}  // namespace ceres_gpu::cec2022
// NOLINTEND(google-readability-casting)

#endif  // CERES_GPU_INTERNAL_CEC2022_OBJECTIVE_H_
