// Figures as the reports show them.

#ifndef CERES_GPU_INTERNAL_DEVICE_BENCH_NUMBERS_H_
#define CERES_GPU_INTERNAL_DEVICE_BENCH_NUMBERS_H_

#include <cstdint>
#include <string>

#include "ceres_gpu/device_bench.h"

namespace ceres_gpu::device_bench {

// At least three significant digits, such as "0.0123", "12.3" or "12,346".
std::string FormatNumber(double value);
// Such as "1,048,576".
std::string FormatCount(std::int64_t count);

// A rate in the unit that RateName names, such as "GFLOP/s".
double ScaleRate(double rate, Unit unit);
std::string RateName(Unit unit);

// The scaled peak, with a * if some size failed; else "failed" or "-".
std::string FormatCell(const SummaryData::Cell& cell, Unit unit);
// Such as "0.512", or "-".
std::string FormatScore(std::optional<double> score);

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_INTERNAL_DEVICE_BENCH_NUMBERS_H_
