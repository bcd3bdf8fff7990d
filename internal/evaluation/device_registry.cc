#include "ceres_gpu/detail/device_registry.h"

#include <mutex>
#include <typeindex>
#include <unordered_map>

namespace ceres_gpu::detail {
namespace {

struct Registry {
  // Made at its first use, which is during static initialisation.
  static Registry& Get() {
    static auto* registry = new Registry;
    return *registry;
  }

  std::mutex mutex;
  std::unordered_map<std::type_index, LaunchFunctors> launchers;
};

}  // namespace

bool RegisterEvaluator(const std::type_info& evaluator, LaunchFunctors launch) {
  Registry& registry = Registry::Get();
  const std::lock_guard lock(registry.mutex);
  registry.launchers.emplace(evaluator, launch);
  return true;
}

LaunchFunctors FindEvaluator(const std::type_info& evaluator) {
  Registry& registry = Registry::Get();
  const std::lock_guard lock(registry.mutex);
  const auto entry = registry.launchers.find(evaluator);
  return entry == registry.launchers.end() ? nullptr : entry->second;
}

}  // namespace ceres_gpu::detail
