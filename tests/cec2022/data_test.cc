// Seeded instances, and reading good and bad files.

#include <cmath>
#include <random>
#include <set>

#include "cec2022/binary_files.h"
#include "cec2022/oracle.h"
#include "ceres_gpu/cec2022.h"
#include "gmock/gmock-matchers.h"
#include "gtest/gtest.h"
#include "support/damage.h"

namespace ceres_gpu::cec2022 {
namespace {

using testing::HasSubstr;

Instance Seeded(int function, int dimension, std::uint64_t seed) {
  Instance instance;
  EXPECT_TRUE(
      MakeSeededInstance(function, dimension, seed, &instance, nullptr));
  return instance;
}

TEST(Cec2022Seeds, GiveDenseOrthogonalMatrices) {
  for (const int n : {2, 3, 20, 101}) {
    const std::vector<double> m = Seeded(1, n, 5).matrices;
    double kurtosis = 0;
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) {
        double dot = 0;
        for (int k = 0; k < n; ++k) dot += m[i * n + k] * m[j * n + k];
        ASSERT_NEAR(dot, i == j, 1e-14);
        kurtosis += std::pow(m[i * n + j], 4);
      }
    }
    // A uniformly drawn matrix has 3 n / (n + 2); a sparse one has more.
    EXPECT_NEAR(kurtosis, 3.0 * n / (n + 2), 12.0 / n);
  }
}

TEST(Cec2022Seeds, DecideTheInstance) {
  EXPECT_EQ(Seeded(12, 10, 1).matrices, Seeded(12, 10, 1).matrices);
  EXPECT_NE(Seeded(12, 10, 1).matrices,
            Seeded(12, 10, 1 + (1ULL << 32)).matrices);
  EXPECT_NE(Seeded(7, 20, 1).shuffle, Seeded(7, 20, 2).shuffle);
  std::vector<double> shifts = Seeded(1, 100, 1).shifts;
  for (const double shift : shifts) EXPECT_LE(std::abs(shift), 80);
  shifts.resize(10);
  EXPECT_EQ(shifts, Seeded(1, 10, 1).shifts);
}

TEST(Cec2022Dimensions, AreThoseThatTheBlocksAllow) {
  const std::vector<std::set<int>> invalid = {
      {2, 3, 4, 6, 8},
      {2, 3, 4, 5, 6, 7, 8, 9, 11, 12, 13, 14, 16, 17, 21, 22},
      {2, 3, 4, 5, 6, 7, 8, 11, 12}};
  Instance instance;
  std::string error;
  for (int function = 5; function <= 9; ++function) {
    for (int d = -1; d < 40; ++d) {
      EXPECT_EQ(
          MakeSeededInstance(function, d, 1, &instance, &error),
          d >= 2 && !(IsHybrid(function) && invalid[function - 6].count(d)))
          << "F" << function << ", D = " << d;
    }
  }
  EXPECT_FALSE(MakeSeededInstance(7, 11, 1, &instance, &error));
  EXPECT_THAT(error, HasSubstr("next valid dimension is 15"));
  EXPECT_FALSE(MakeSeededInstance(1, kMaxDimension + 1, 1, &instance, &error));
  EXPECT_THAT(error, HasSubstr("Invalid dimension"));
}

class Cec2022TextFiles : public testing::Test {
 protected:
  // The points, or the error.
  std::string Points(const std::string& text) {
    std::vector<double> points;
    return ReadPoints(folder_.Write("x.txt", text), 2, &points, &error_)
               ? testing::PrintToString(points)
               : error_;
  }
  std::string InstanceError(int function, int dimension) {
    Instance instance;
    EXPECT_FALSE(ReadOfficialInstance(function, dimension, folder_.path(),
                                      &instance, &error_));
    return error_;
  }

  test::TemporaryDirectory folder_;
  std::string error_;
};

TEST_F(Cec2022TextFiles, PointsAreReadHoweverTheyAreSaved) {
  for (const char* text :
       {"1 -2.5\n30 4\n", "1,-2.5\r\n30, 4", "\"1\";\"-2.5\"\n30;4",
        "\t1\t-2.5 \r3e1 +4\r", "#\n#\tx\ty\n1 -2.5\n30 4",
        "\xEF\xBB\xBF# x y\n\n1,-2.5,\n,,\n3.0E+001,4 # best\n"}) {
    EXPECT_EQ(Points(text), "{ 1, -2.5, 30, 4 }") << text;
  }
  EXPECT_EQ(Points(""), "{}");
}

TEST_F(Cec2022TextFiles, BadPointsAreNamed) {
  EXPECT_THAT(
      Points("1 2\n\n1 2 3\n"),
      HasSubstr("x.txt:3: the row has 3 numbers, but the dimension is 2"));
  EXPECT_THAT(Points("1 2x\n"),
              HasSubstr(":1: expected a finite number, found '2x'"));
  EXPECT_THAT(Points("x,y\n1,2\n"),
              HasSubstr("found 'x'; if the line is a heading, start it"));
  EXPECT_THAT(Points("1 \u22122\n"), HasSubstr("a typeset sign"));
  EXPECT_THAT(Points("1 2\r\n\r\r\n3\n"), HasSubstr(":4: the row has 1"));
  EXPECT_THAT(Points("1 nan\n"), HasSubstr("expected a finite number"));
  EXPECT_THAT(Points("1 1e999\n"), HasSubstr("expected a finite number"));
  EXPECT_THAT(Points("#VALUE!,2\n"), HasSubstr("expected a finite number"));
  EXPECT_THAT(Points("1,5;2,5\n"), HasSubstr("decimals with a point"));
  EXPECT_THAT(Points("1,,2\n"), HasSubstr("a field is empty"));
  EXPECT_THAT(Points("1,5 2,5\n"), HasSubstr("decimals with a point"));
  std::vector<double> points;
  EXPECT_FALSE(ReadPoints(folder_.path(), 2, &points, &error_));
  EXPECT_THAT(error_, HasSubstr("directory"));
  EXPECT_FALSE(ReadPoints("/dev/zero", 2, &points, &error_));
  EXPECT_THAT(error_, HasSubstr("longer than the limit of 4 MiB"));
}

TEST_F(Cec2022TextFiles, BadDataIsNamed) {
  EXPECT_THAT(InstanceError(6, 5), HasSubstr("M_6_D5.txt: cannot read"));
  const std::string row = "1 2 3 4 5\n";
  folder_.Write("M_6_D5.txt", row + row);
  EXPECT_THAT(InstanceError(6, 5),
              HasSubstr("too short: it has 2 of the 5 rows"));
  folder_.Write("M_6_D5.txt", row + "1 2 3 4\n");
  EXPECT_THAT(InstanceError(6, 5), HasSubstr("M_6_D5.txt:2: the row has 4"));
  folder_.Write("M_6_D5.txt", row + row + row + row + row);
  folder_.Write("shift_data_6.txt", "1 2 3\n4 5 6\n");
  EXPECT_THAT(InstanceError(6, 5),
              HasSubstr("shift_data_6.txt:1: the row has 3"));
  folder_.Write("shift_data_6.txt", "1 2 3 4 5 6\n");
  for (const char* shuffle :
       {"1 2 3 4 4", "0 1 2 3 4", "1 2 3 4", "1 2 3 4 5.5"}) {
    folder_.Write("shuffle_data_6_D5.txt", shuffle);
    EXPECT_THAT(InstanceError(6, 5), HasSubstr("not a permutation"));
  }
}

// Damages each of F6's files in turn. What `read` accepts must be usable.
template <typename Read>
void ExpectAnInstanceOrAnErrorAfterAnyDamage(const DataFiles& files,
                                             const Read& read) {
  std::mt19937 random(1);
  for (const std::string& path : {files.matrix, files.shift, files.shuffle}) {
    const std::string whole = test::ReadFile(path);
    for (int trial = 0; trial < 100; ++trial) {
      std::ofstream(path, std::ios::binary) << test::Damaged(whole, random);
      Instance instance;
      std::string error;
      if (read(&instance, &error)) {
        EXPECT_NE(
            Evaluator<double>::Create(instance, {Processor::kCpu}, &error),
            nullptr)
            << error;
      } else {
        EXPECT_THAT(error, HasSubstr(path + ":"));
      }
    }
    std::ofstream(path, std::ios::binary) << whole;
  }
}

TEST_F(Cec2022TextFiles, GiveAnInstanceOrAnErrorAfterAnyDamage) {
  const std::string row = "1 2 3 4 5\n";
  ExpectAnInstanceOrAnErrorAfterAnyDamage(
      {folder_.Write("M_6_D5.txt", row + row + row + row + row),
       folder_.Write("shift_data_6.txt", row),
       folder_.Write("shuffle_data_6_D5.txt", row)},
      [&](Instance* instance, std::string* error) {
        return ReadOfficialInstance(6, 5, folder_.path(), instance, error);
      });
}

TEST(Cec2022BinaryFiles, GiveAnInstanceOrAnErrorAfterAnyDamage) {
  const BinaryFiles<float> files(Seeded(6, 5, 1));
  ExpectAnInstanceOrAnErrorAfterAnyDamage(
      files, [&](Instance* instance, std::string* error) {
        return ReadBinaryInstance<float>(6, 5, files, instance, error);
      });
}

template <typename T>
std::string BinaryError(int function, int dimension, const DataFiles& files) {
  Instance instance;
  std::string error;
  ReadBinaryInstance<T>(function, dimension, files, &instance, &error);
  return error;
}

TEST(Cec2022BinaryFiles, GiveTheInstanceBack) {
  for (const int function : {1, 8, 12}) {
    const Instance original = TestInstance(function, 10);
    Instance read;
    ASSERT_TRUE(ReadBinaryInstance<float>(
        function, 10, BinaryFiles<float>(original), &read, nullptr));
    EXPECT_EQ(read.matrices, original.matrices);
    EXPECT_EQ(read.shifts, original.shifts);
    EXPECT_EQ(read.shuffle, original.shuffle);
  }
}

TEST(Cec2022BinaryFiles, TheWrongTypeIsFoundAtAnyLength) {
  for (const int dimension : {2, 10, 50}) {
    for (std::uint64_t seed = 0; seed < 10; ++seed) {
      // Six components in float are as long as F10's three in double.
      for (const auto& [written, read] : {std::pair{12, 10}, {1, 1}}) {
        const Instance instance = Seeded(written, dimension, seed);
        const BinaryFiles<float> floats(instance);
        const BinaryFiles<double> doubles(instance);
        EXPECT_EQ(BinaryError<float>(read, dimension, floats), "");
        EXPECT_EQ(BinaryError<double>(read, dimension, doubles), "");
        EXPECT_THAT(BinaryError<double>(read, dimension, floats),
                    HasSubstr("holds floats, but is read as doubles"));
        EXPECT_THAT(BinaryError<double>(read, dimension,
                                        {doubles.matrix, floats.shift, ""}),
                    HasSubstr("shift.bin: the file holds floats"));
        EXPECT_THAT(BinaryError<float>(read, dimension, doubles),
                    HasSubstr("holds doubles, but is read as floats"));
      }
    }
  }
}

TEST(Cec2022BinaryFiles, OfAnotherDimensionOrRoleAreRefused) {
  for (const int function : {1, 9}) {
    const BinaryFiles<double> files(Seeded(function, 20, 1));
    EXPECT_THAT(BinaryError<double>(function, 10, files),
                HasSubstr("not of dimension 10"));
    EXPECT_THAT(
        BinaryError<double>(function, 20, {files.matrix, files.matrix, ""}),
        HasSubstr("for both"));
  }
}

TEST(Cec2022BinaryFiles, BadFilesAreNamed) {
  Instance instance = TestInstance(6, 10);
  instance.shuffle[0] = instance.shuffle[1];
  const BinaryFiles<double> files(instance);
  EXPECT_THAT(BinaryError<double>(6, 10, files),
              HasSubstr("not a permutation"));
  EXPECT_THAT(BinaryError<double>(9, 10, files), HasSubstr("too short"));
  EXPECT_THAT(BinaryError<double>(1, 9, files), HasSubstr("of dimension 9"));
  EXPECT_THAT(BinaryError<double>(6, 10, {files.matrix, files.shift, ""}),
              HasSubstr("No shuffle file"));
}

}  // namespace
}  // namespace ceres_gpu::cec2022
