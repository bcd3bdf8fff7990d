#include <algorithm>
#include <array>
#include <cmath>
#include <random>

#include "ceres_gpu/device_bench.h"
#include "device_bench/test_results.h"
#include "support/temporary_directory.h"

namespace ceres_gpu::device_bench {
namespace {

using Names = std::vector<std::string>;
using Indices = std::vector<int>;
using Scores = std::vector<std::optional<double>>;
using Devices = std::vector<DeviceResults>;
constexpr DataType kDouble = DataType::kDouble;
constexpr DataType kSingle = DataType::kSingle;

TEST(SummaryData, RanksRowsAndColumns) {
  const SummaryData summary(
      {{"slow", {At("FFT", 4), At("MTimes", 8), At("MTimes", 100, kSingle)}},
       {"fast", {At("MTimes", 32), At("FFT", 2), At("FFT", 200, kSingle)}}},
      /*selected=*/0);
  EXPECT_EQ(summary.DeviceNames(), (Names{"fast", "slow"}));
  EXPECT_EQ(summary.Scores(), (Scores{(1 + 0.5) / 2, (0.25 + 1) / 2}));
  EXPECT_EQ(summary.SortOrder(), (Indices{1, 0}));
  EXPECT_EQ(summary.selected_device(), 1);
  EXPECT_EQ(summary.LongNames(), (Names{"MTimes (double)", "FFT (double)",
                                        "FFT (single)", "MTimes (single)"}));
  EXPECT_EQ(summary.FunctionNames(), (Names{"MTimes", "FFT", "FFT", "MTimes"}));
  EXPECT_EQ(summary.DataTypes(),
            (std::vector{kDouble, kDouble, kSingle, kSingle}));
  EXPECT_EQ(summary.ColumnsOfType(kSingle), (Indices{2, 3}));
  EXPECT_EQ(summary.ColumnsOfType(DataType::kMixed), Indices());
  EXPECT_EQ(summary.PeakFlops(1, 3), 100);
  EXPECT_EQ(summary.PeakFlops(0, 3), std::nullopt);
}

TEST(SummaryData, OneDeviceWithItsPeakAtAMiddleSize) {
  const SummaryData summary(
      Devices{{"only",
               {At("FFT", 1),
                {"MTimes", kDouble, {{1, 4, 2}, {2, 30, 3}, {3, 40, 8}}}}}});
  EXPECT_EQ(summary.FunctionNames(), (Names{"MTimes", "FFT"}));
  EXPECT_EQ(summary.PeakFlops(0, 0), 10);
  EXPECT_EQ(summary.Scores(), Scores{1.0});
  EXPECT_EQ(summary.selected_device(), std::nullopt);
}

TEST(SummaryData, NoDevices) {
  const SummaryData summary(Devices(), /*selected=*/0);
  EXPECT_TRUE(summary.rows().empty());
  EXPECT_TRUE(summary.columns().empty());
  EXPECT_EQ(summary.selected_device(), std::nullopt);
}

TEST(SummaryData, IncompleteDevicesFollowAndThoseWithoutDoublesAreLast) {
  const SummaryData summary({{"a single", {At("MTimes", 1000, kSingle)}},
                             {"b winner of one", {At("MTimes", 16)}},
                             {"c complete", {At("MTimes", 4), At("FFT", 1)}}});
  EXPECT_EQ(summary.SortOrder(), (Indices{2, 1, 0}));
  EXPECT_EQ(summary.Scores(), (Scores{0.625, 1.0, std::nullopt}));
  EXPECT_EQ(summary.full_coverage(), 2);
  EXPECT_EQ(summary.rows()[1].coverage, 1);
  EXPECT_EQ(summary.rows()[2].coverage, 0);
}

TEST(SummaryData, OnlyFinitePositiveTimesAndCountsGiveARate) {
  const Series broken{"MTimes",
                      kDouble,
                      {{1, 5, 0},
                       {1, 5, -1},
                       {1, -5, -1},
                       {1, 0, 1},
                       {1, NAN, 1},
                       {1, INFINITY, 1},
                       {1, 5, INFINITY},
                       {1, 1e300, 1e-300}}};
  const SummaryData summary({{"broken", {broken, {"Backslash"}, At("FFT", 1)}},
                             {"sound", {At("MTimes", 3), At("FFT", 2)}}});
  EXPECT_EQ(summary.Scores(), (Scores{1.0, 0.5}));
  // A column without any rate comes last, and nobody is incomplete for it.
  EXPECT_EQ(summary.FunctionNames(), (Names{"MTimes", "FFT", "Backslash"}));
  EXPECT_EQ(summary.full_coverage(), 2);
  EXPECT_EQ(summary.PeakFlops(1, 0), std::nullopt);
}

TEST(SummaryData, RepeatsMergeByMaximumAndEqualNamesGetLabels) {
  const SummaryData summary({{"twin", {At("FFT", 1)}},
                             {"twin", {At("FFT", 8), At("FFT", 2)}},
                             {"other", {At("FFT", 4)}}});
  EXPECT_EQ(summary.PeakFlops(0, 0), 8);
  EXPECT_EQ(summary.rows()[0].label, "twin #2");
  EXPECT_EQ(summary.rows()[1].label, "other");
  EXPECT_EQ(summary.rows()[2].label, "twin #1");
}

TEST(SummaryData, TiesGoByNameAndThenPosition) {
  // Summed in column order, these ratios differ in their last bit.
  const auto device = [](const char* name, double a, double b, double c) {
    return DeviceResults{name,
                         {At("MTimes", a), At("FFT", b), At("Backslash", c)}};
  };
  const SummaryData summary({device("b", 3, 2, 1), device("a", 1, 2, 3),
                             device("c", 1, 2, 3), device("a", 3, 2, 1),
                             device("z", 10, 10, 10)});
  EXPECT_EQ(summary.SortOrder(), (Indices{4, 1, 3, 0, 2}));
  EXPECT_EQ(summary.FunctionNames(), (Names{"Backslash", "FFT", "MTimes"}));
}

TEST(SummaryData, AThirdDeviceCanReverseScoresButNotGeometricScores) {
  Devices devices = {{"A", {At("MTimes", 10), At("FFT", 4)}},
                     {"B", {At("MTimes", 5), At("FFT", 10)}}};
  EXPECT_EQ(SummaryData(devices).Scores(), (Scores{0.75, 0.7}));
  devices.push_back({"C", {At("MTimes", 1), At("FFT", 100)}});
  const SummaryData summary(devices);
  EXPECT_EQ(summary.DeviceNames(), (Names{"C", "A", "B"}));
  EXPECT_DOUBLE_EQ(*summary.rows()[1].score, 0.52);
  EXPECT_DOUBLE_EQ(*summary.rows()[2].score, 0.30);
  EXPECT_DOUBLE_EQ(*summary.rows()[1].geometric_score, std::sqrt(0.04));
  EXPECT_DOUBLE_EQ(*summary.rows()[2].geometric_score, std::sqrt(0.05));
}

TEST(SummaryData, AFailureIsNeitherARateNorAnAbsence) {
  const SummaryData summary(
      {{"absent", {At("MTimes", 2)}},
       {"failed", {At("MTimes", 2), Failed("FFT", "wrong")}}});
  EXPECT_EQ(summary.Scores(), (Scores{1.0, 1.0}));
  EXPECT_FALSE(summary.rows()[0].cells[1].has_failure);
  EXPECT_TRUE(summary.rows()[1].cells[1].has_failure);
  EXPECT_EQ(summary.PeakFlops(1, 1), std::nullopt);
}

TEST(SummaryData, OtherTasksAreShownInTheirUnitAndNotScored) {
  Series schur = At("Schur", 500);
  schur.unit = Unit::kObservation;
  const SummaryData summary({{"a", {At("FFT", 1), At("Cholesky", 90), schur}},
                             {"b", {At("FFT", 2), At("Cholesky", 1)}}});
  EXPECT_EQ(summary.Scores(), (Scores{1.0, 0.5}));
  EXPECT_EQ(summary.FunctionNames(), (Names{"Cholesky", "FFT", "Schur"}));
  EXPECT_EQ(summary.rows()[1].cells[2].peak, 500);
  EXPECT_EQ(summary.PeakFlops(1, 2), std::nullopt);
}

TEST(SummaryData, NeitherInputOrderNorJsonChangesTheTable) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 50; ++trial) {
    MachineResults machine;
    for (const char* name : {"a", "b", "c", "d", "e"}) {
      DeviceResults& device = machine.devices.emplace_back(DeviceResults{name});
      for (const char* function : {"MTimes", "Backslash", "FFT", "Cholesky"})
        for (const DataType type : {kDouble, kSingle})
          if (random() % 4 != 0)
            device.series.push_back(At(function, random() % 5 / 3.0, type));
    }
    const SummaryData expected(machine.devices);
    std::shuffle(machine.devices.begin(), machine.devices.end(), random);
    for (DeviceResults& device : machine.devices)
      std::shuffle(device.series.begin(), device.series.end(), random);
    MachineResults copy;
    ASSERT_TRUE(ParseResults(ToJson(machine), &copy, nullptr));
    const SummaryData summary(copy.devices);
    EXPECT_EQ(summary.DeviceNames(), expected.DeviceNames());
    EXPECT_EQ(summary.LongNames(), expected.LongNames());
    EXPECT_EQ(summary.Scores(), expected.Scores());
  }
}

constexpr char kFile[] =
    R"({"format": "ceres_gpu device_bench", "format_version": 1,
  "timestamp": "then", "interrupted": true, "devices": [
  {"name": "card", "is_host": false, "startup_seconds": 0.5, "configuration": {"Memory": "8 GB"},
   "series": [{"function": "Cholesky", "data_type": "Mixed", "unit": "FLOP", "library": "cuda",
     "samples": [{"size": 4, "work": 6, "seconds": 2}, {"size": 8, "failure": "wrong"}]}]}]})";

TEST(ResultsJson, KeepsEveryField) {
  MachineResults first;
  MachineResults results;
  ASSERT_TRUE(ParseResults("\xEF\xBB\xBF" + std::string(kFile) + "\r\n", &first,
                           nullptr));
  ASSERT_TRUE(ParseResults(ToJson(first), &results, nullptr));
  EXPECT_EQ(results.timestamp, "then");
  EXPECT_TRUE(results.interrupted);
  const DeviceResults& device = results.devices.at(0);
  EXPECT_EQ(device.name, "card");
  EXPECT_EQ(device.startup_seconds, 0.5);
  EXPECT_EQ(device.configuration.at("Memory"), "8 GB");
  const Series& series = device.series.at(0);
  EXPECT_EQ(series.data_type, DataType::kMixed);
  EXPECT_EQ(series.library, "cuda");
  EXPECT_EQ(series.samples.at(0).Rate(), 3);
  EXPECT_EQ(series.samples.at(1).size, 8);
  EXPECT_EQ(series.samples.at(1).failure, "wrong");
}

TEST(ResultsJson, ErrorsNameTheFileAndThePlace) {
  const test::TemporaryDirectory directory;
  const std::string deep = std::string(100000, '[') + std::string(100000, ']');
  const std::vector<std::array<std::string, 3>> cases = {
      {"\"format_version\": 1", "\"format_version\": 2", "version 2 is newer"},
      {"ceres_gpu device_bench", "other", "not a file of results"},
      {"\"name\"", "\"title\"", "devices[0].name is missing"},
      {"\"card\"", deep, "devices[0].name must be a string"},
      {"Mixed", "half", "data_type must be one of double, mixed, single"},
      {"\"size\": 8", "\"size\": -8",
       "series[0].samples[1].size must be a positive"},
      {"\"work\": 6", "\"work\": \"6\"", "samples[0].work must be a number"},
      {"\"work\": 6", "\"work\": 1e999", "overflow"},
      {"0.5", "-0.5", "startup_seconds must be 0 or more"},
      {"\"series\":", "\"series\"", "line 4"},
      {kFile, "", "not JSON"}};
  for (const auto& [from, to, message] : cases) {
    std::string text = kFile;
    text.replace(text.find(from), from.size(), to);
    MachineResults results;
    std::string error;
    EXPECT_FALSE(
        ReadResults(directory.Write("bad.json", text), &results, &error));
    EXPECT_TRUE(Contains(error, "bad.json: "));
    EXPECT_TRUE(Contains(error, message));
    EXPECT_EQ(results.timestamp, "");
  }
}

TEST(ResultsJson, RefusesWhatIsNoSmallFile) {
  MachineResults results;
  std::string error;
  for (const auto& [path, message] :
       {std::pair("/no/such.json", "cannot read /no/such.json: No such file"),
        std::pair("/", "Is a directory"),
        std::pair("/dev/zero", "limit of 4 MiB")}) {
    EXPECT_FALSE(ReadResults(path, &results, &error));
    EXPECT_TRUE(Contains(error, message));
  }
  EXPECT_FALSE(ParseResults(ToJson({Devices(65)}), &results, &error));
  EXPECT_EQ(error, "devices must be at most 64 entries long");
}

}  // namespace
}  // namespace ceres_gpu::device_bench
