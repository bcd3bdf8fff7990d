// Ways to solve one problem, and the table that sets them side by side.

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_COMPARISON_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_COMPARISON_H_

#include <string>

#include "bundle_adjuster/adjustment.h"
#include "common/machine_flags.h"

namespace ceres_gpu::examples {

// "host", "device" or "arrays".
const char* ApiName(Api api);

// Stock Ceres's faster library for the CPU: kLapack, if it was built with it.
Library LibraryOfStockCeres();

// Sets the library of a run, as --dense_linear_algebra_library does.
void SetLibrary(Library library, Adjustment::Run* run);

// Changes `run` as `configuration` says. That is words joined by '/':
//
//   host, device, arrays     the interface
//   ceres                    stock Ceres, by default through "host"
//   eigen, lapack, cuda      the library
//   fp64, mixed              the precision
//   dense_schur, auto, ...   the linear solver
//
// Throws std::invalid_argument for any other word.
Adjustment::Run Configure(const std::string& configuration,
                          Adjustment::Run run);

// The heading and rows of a table, without line ends. Times are milliseconds:
// per call for the phases of an iteration, and in all for the others.
std::string TableHeading(int name_width);
std::string TableRow(int name_width, const std::string& name,
                     const Adjustment::Result& result);
// Why a run failed or did not run as asked, as lines; empty if it did.
std::string Remark(const Solver::Summary& summary);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_COMPARISON_H_
