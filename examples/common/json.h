// Reports as JSON.

#ifndef CERES_GPU_EXAMPLES_COMMON_JSON_H_
#define CERES_GPU_EXAMPLES_COMMON_JSON_H_

#include <string>

#include "ceres_gpu/solver.h"
#include "nlohmann/json_fwd.hpp"

namespace ceres_gpu::examples {

// Keeps keys in the order of insertion. To use one, include nlohmann/json.hpp.
using Json = nlohmann::ordered_json;

// "gpu", "cpu", "ceres" or "none".
const char* BackendName(Backend backend);

// An object whose keys are the names of the summary's fields.
Json ToJson(const Solver::Summary& summary);

// Writes as WriteFileAtomically does. Bytes that are not UTF-8, as a file's
// name may have, become U+FFFD, and numbers that are not finite become null.
void WriteJson(const std::string& path, const Json& json);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_COMMON_JSON_H_
