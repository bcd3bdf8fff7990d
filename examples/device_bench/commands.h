// The two commands of device_bench. They throw on failure.

#ifndef CERES_GPU_EXAMPLES_DEVICE_BENCH_COMMANDS_H_
#define CERES_GPU_EXAMPLES_DEVICE_BENCH_COMMANDS_H_

#include <string>
#include <vector>

#include "common/command_line.h"
#include "device_bench/report.h"

namespace ceres_gpu::device_bench {

examples::FlagGroup RunFlags();
void RunCommand();

examples::FlagGroup ReportFlags();
void ReportCommand(const std::vector<std::string>& paths);

// Adds the reference devices, unless --noreference is given.
Report MakeReport(std::vector<Report::Source> sources);

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_EXAMPLES_DEVICE_BENCH_COMMANDS_H_
