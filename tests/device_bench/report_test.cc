#include "device_bench/report.h"

#include <random>
#include <regex>

#include "device_bench/numbers.h"
#include "device_bench/test_results.h"
#include "support/damage.h"

namespace ceres_gpu::device_bench {
namespace {

// Times at 10, 20, 40 ... cameras.
Series Times(const char* function, DataType data_type, const char* library,
             const std::vector<double>& seconds) {
  Series series{function, data_type, {}, Unit::kFlop, library};
  for (std::size_t i = 0; i < seconds.size(); ++i)
    series.samples.push_back({10 << i, 1, seconds[i]});
  return series;
}

DeviceResults Host() {
  return {"cpu",
          {Times("Solve", DataType::kDouble, "eigen", {1, 4, 8, 16, 32}),
           Times("Solve", DataType::kDouble, "lapack", {2, 2, 4, 8, 16}),
           Times("Cholesky", DataType::kDouble, "eigen", {1, 4, 9}),
           Times("Cholesky", DataType::kDouble, "lapack", {2, 2, 3, 4}),
           Times("Cholesky", DataType::kMixed, "eigen", {1, 1, 1}),
           Times("Cholesky", DataType::kMixed, "lapack", {3, 3, 2.9})},
          /*is_host=*/true};
}

TEST(Advice, OnTheHost) {
  const DeviceAdvice advice = Advise({{Host()}}).at(0);
  EXPECT_EQ(
      advice.library,
      "On the CPU, use --dense_linear_algebra_library=lapack from 20 cameras: "
      "it "
      "factors 3.00 times as fast as eigen at 40 cameras, the most compared.");
  // In the library that was advised, the gain is too small to count.
  EXPECT_TRUE(Contains(advice.precision,
                       "does not pay: the reduced solve is 1.03 times"));
}

TEST(Advice, PointsOutAnOpenBlasThatDoesNotKnowTheCpu) {
  DeviceResults host = Host();
  host.configuration["BLAS"] = "OpenBLAS 0.3.21 DYNAMIC_ARCH Prescott";
  EXPECT_TRUE(Contains(Advise({{host}}).at(0).library, "OPENBLAS_CORETYPE"));
}

TEST(Advice, AGpuWinsFromWhereItStaysAhead) {
  DeviceResults gpu{
      "gpu",
      {Times("Solve", DataType::kDouble, "cuda", {0.5, 3, 2, 2, 2, 2}),
       Times("Cholesky", DataType::kDouble, "cuda", {1, 2, 40}),
       Times("Cholesky", DataType::kMixed, "cuda", {2, 1, 4})}};
  gpu.startup_seconds = 7;
  const DeviceAdvice advice = Advise({{gpu, Host()}}).at(0);
  EXPECT_TRUE(
      Contains(advice.library,
               "Use --dense_linear_algebra_library=cuda from 40 cameras"));
  EXPECT_TRUE(
      Contains(advice.library, "8.00 times as fast as the CPU at 160 cameras"));
  EXPECT_TRUE(Contains(advice.library, "repays from 160 cameras"));
  EXPECT_TRUE(Contains(advice.precision,
                       "--mixed_precision_solves pays from 20 cameras"));

  gpu.series[0].samples[4].seconds = 32;
  EXPECT_TRUE(Contains(Advise({{gpu, Host()}}).at(0).library, "Do not use"));
  gpu.series[2].samples[1].failure = gpu.series[2].samples[2].failure = "wrong";
  EXPECT_TRUE(Contains(Advise({{gpu}}).at(0).precision, "does not pay"));
}

TEST(Advice, IsNotGivenWithoutMeasurements) {
  for (const DeviceAdvice& advice :
       Advise({{{"gpu", {At("FFT", 1)}}, {"cpu", {}, true}}})) {
    EXPECT_TRUE(Contains(advice.library, "No choice of library"));
    EXPECT_TRUE(Contains(advice.precision, "No choice of precision"));
  }
}

Report TwoMachines() {
  return Report({{"mine.json",
                  {{{"cpu",
                     {At("MTimes", 5e8), Failed("FFT", "wrong result")},
                     /*is_host=*/true},
                    {"card", {At("MTimes", 2e12), At("FFT", 1e11)}}}}},
                 {"stored",
                  {{{"card", {At("MTimes", 9e15)}},
                    {"big", {At("MTimes", 8e12), At("FFT", 2e11)}}}},
                  /*is_reference=*/true}});
}

TEST(Report, TheUsersDeviceReplacesAReferenceOfItsNameAndGetsTheAdvice) {
  const Report report = TwoMachines();
  EXPECT_EQ(report.summary().DeviceNames(),
            (std::vector<std::string>{"big", "card", "cpu"}));
  EXPECT_EQ(report.summary().selected_device(), 1);
  ASSERT_EQ(report.advice().size(), 1u);
  EXPECT_EQ(report.advice()[0].source, "mine.json");
}

TEST(Report, Text) {
  const std::string text = ToText(TwoMachines());
  EXPECT_TRUE(Contains(text,
                       "                     MTimes     FFT\n"
                       "Rank  Score   Tasks  double  double  Device\n"
                       "   1  1.000  2 of 2   8,000     200  big [reference]\n"
                       " > 2  0.375  2 of 2   2,000     100  card\n"
                       "   3  0.000  1 of 2   0.500  failed  cpu [host]\n"));
  EXPECT_TRUE(
      Contains(text, "cpu, FFT (double), 1,024 elements: wrong result"));
}

TEST(Report, Csv) {
  EXPECT_EQ(
      ToCsv(TwoMachines()),
      "rank,device,source,is_host,score,geometric_score,coverage,"
      "\"MTimes (double) FLOP/s\",\"FFT (double) FLOP/s\"\r\n"
      "1,\"big\",\"stored\",false,1,1,2,8e+12,2e+11\r\n"
      "2,\"card\",\"mine.json\",false,0.375,0.353553,2,2e+12,1e+11\r\n"
      "3,\"cpu\",\"mine.json\",true,6.25e-05,6.25e-05,1,5e+08,failed\r\n");
}

TEST(Report, EveryLinkOfThePageLeadsIntoIt) {
  const std::string html = ToHtml(TwoMachines());
  const std::regex link("(?:href|src)=\"(.)([^\"]*)");
  int num_links = 0;
  for (std::sregex_iterator i(html.begin(), html.end(), link), end; i != end;
       ++i, ++num_links) {
    EXPECT_EQ(i->str(1), "#");
    EXPECT_NE(html.find("id=\"" + i->str(2) + '"'), std::string::npos)
        << i->str();
  }
  // To the advice; two for each device; and a cell and a plot for each result.
  EXPECT_EQ(num_links, 1 + 2 * 3 + 2 * 6);
  EXPECT_TRUE(Contains(html, "peak 8,000"));
}

TEST(Report, UsersTextStaysText) {
  const std::string text = " =1+1\"<script>\x1b[2J\xC2\x9B";
  Series series = Failed(text, text);
  series.library = text;
  DeviceResults device{text, {series, At(text, 1), At("FFT", 1)}};
  device.configuration[text] = text;
  const Report report({{text, {{device}, text}}});

  const std::string html = ToHtml(report);
  EXPECT_EQ(html.find("<script>"), html.rfind("<script>"));  // The page's own.
  EXPECT_FALSE(Contains(html, "=1+1\""));
  EXPECT_TRUE(Contains(html, "=1+1&#34;&#60;script&#62;"));
  EXPECT_TRUE(Contains(ToCsv(report), "1,\"' =1+1\"\"<script>"));
  EXPECT_FALSE(Contains(ToCsv(report), "\" ="));
  EXPECT_EQ(ToText(report).find_first_of("\x1b\x9B"), std::string::npos);
}

TEST(Report, EmptyAndExtremeResultsShowNoNan) {
  const Series extreme{
      "FFT", DataType::kDouble, {{1, 3e-308, 1}, {2, 1e308, 1}, {3, 1, 0}}};
  for (const Report& report :
       {Report({}),
        Report(
            {{"a",
              {{{"none"}, {"empty", {{"MTimes"}}}, {"wide", {extreme}}}}}})}) {
    const std::string all = ToText(report) + ToCsv(report) + ToHtml(report);
    EXPECT_FALSE(std::regex_search(all, std::regex("\\b(nan|inf)\\b")));
  }
}

TEST(Report, ADamagedFileGivesAnErrorOrAWholeReport) {
  const std::string json = ToJson({{Host(), {"gpu", {At("FFT", 1e9)}}}});
  std::mt19937 random(1);
  int num_reports = 0;
  for (int trial = 0; trial < 300; ++trial) {
    MachineResults results;
    std::string error;
    const bool is_read =
        ParseResults(test::Damaged(json, random), &results, &error);
    EXPECT_EQ(is_read, error.empty());
    if (!is_read) continue;
    ++num_reports;
    const Report report({{"damaged", results}});
    for (const std::string& text :
         {ToText(report), ToCsv(report), ToHtml(report)})
      EXPECT_TRUE(Contains(text, "damaged"));
  }
  EXPECT_GT(num_reports, 0);
}

TEST(Report, Numbers) {
  EXPECT_EQ(FormatNumber(0.012345), "0.0123");
  EXPECT_EQ(FormatNumber(2), "2.00");
  EXPECT_EQ(FormatNumber(99.96), "100");
  EXPECT_EQ(FormatNumber(1234567.8), "1,234,568");
}

}  // namespace
}  // namespace ceres_gpu::device_bench
