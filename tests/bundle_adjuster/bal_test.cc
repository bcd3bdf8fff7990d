// BAL files, and generated scenes.

#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "bundle_adjuster/bal_file.h"
#include "bundle_adjuster/scenes.h"
#include "support/damage.h"
#include "support/temporary_directory.h"
#include "support/test_support.h"

namespace ceres_gpu::examples {
namespace {

using test::ReadFile;
using test::TemporaryDirectory;

constexpr char kTiny[] =
    "1 2 2\n"
    "0 0 -3.5 4e1\n"
    "0 1 7 8\n"
    "0.1 0.2 0.3 1 2 -30 900 0 -0\n"
    "1 2 3\n"
    "4 5 6.25\n";

bool AreEqual(const BalScene& a, const BalScene& b) {
  return a.cameras == b.cameras && a.points == b.points &&
         a.camera_indices == b.camera_indices &&
         a.point_indices == b.point_indices &&
         std::memcmp(a.pixels.data(), b.pixels.data(),
                     a.pixels.size() * sizeof(Pixel)) == 0;
}

BalScene Parse(const std::string& bytes, const std::string& name = "in.txt") {
  const TemporaryDirectory directory;
  return ReadBalFile(directory.Write(name, bytes), 2);
}

std::string Written(const BalScene& scene, const std::string& name) {
  const TemporaryDirectory directory;
  WriteBalFile(scene, directory.Path(name), 2);
  return ReadFile(directory.Path(name));
}

double Cost(BalScene scene) {
  return Refine(MakeBalReconstruction(std::move(scene), {}).get(), 0)
      .initial_cost;
}

TEST(BalFile, ReadsEveryValue) {
  const BalScene expected = {{0.1, 0.2, 0.3, 1, 2, -30, 900, 0, 0},
                             {1, 2, 3, 4, 5, 6.25},
                             {0, 0},
                             {0, 1},
                             {{-3.5, 40}, {7, 8}}};
  EXPECT_TRUE(AreEqual(Parse(kTiny), expected));
}

TEST(BalFile, ReadsAFileHoweverItWasSaved) {
  const std::string tiny = kTiny;
  for (const std::string& variant :
       {Replaced(tiny, "\n", "\r\n"), Replaced(tiny, "\n", "\r"),
        Replaced(tiny, "\n", " \n\n"), Replaced(tiny, " ", "\t"),
        Replaced(tiny, "\n", " "), "\xEF\xBB\xBF" + tiny, "\n\n" + tiny,
        tiny.substr(0, tiny.size() - 1), Replaced(tiny, "4e1", "+4E+01"),
        Replaced(tiny, "0 1 7", "0.0 1.000e+00 7")}) {
    EXPECT_TRUE(AreEqual(Parse(variant), Parse(tiny))) << variant;
  }
}

TEST(BalFile, NamesTheLineAndCauseOfAFault) {
  const std::string tiny = kTiny;
  const std::pair<std::string, const char*> faults[] = {
      {"", "in.txt:1: the file ends before the numbers"},
      {"9000000000000000000 1", "in.txt:1: the file ends before the numbers"},
      {Replaced(tiny, " 6.25\n", "\n"),
       "in.txt:6: the file ends before a finite coordinate of point 1"},
      {tiny + "7\n", "in.txt:7: expected the end of the file"},
      {Replaced(tiny, "0 1 7", "1 1 7"),
       "in.txt:3: expected a camera index (0 to 0) of observation 1, found "
       "'1'"},
      {Replaced(tiny, "0 1 7", "0 -1 7"), "in.txt:3: expected a point index"},
      {Replaced(tiny, "0 1 7", "0 4294967297 7"), "in.txt:3: expected a point"},
      {Replaced(tiny, "0 1 7", "0 0.5 7"), "in.txt:3: expected a point index"},
      {Replaced(tiny, "900", "nan"),
       "in.txt:4: expected a finite value of camera 0, found 'nan'"},
      {Replaced(tiny, "4e1", "4e999"), "in.txt:2: expected a finite y"},
      {Replaced(tiny, "-3.5", "-3,5"), "have a decimal point"},
      {Replaced(tiny, "1 2 2", "1 1000000000 2"),
       "in.txt:1: the header's 1 cameras, 1000000000 points"},
      {Replaced(tiny, "1 2 2", "1 10000000 2"), "in.txt:6: the file ends"},
      {Replaced(tiny, "1 2 2", "1 0 2"), "in.txt:1: not a BAL file"},
      {"ply\nformat ascii 1.0\n", "in.txt:1: not a BAL file"},
      {"\xFF\xFE" + tiny, "UTF-16"}};
  for (const auto& fault : faults)
    EXPECT_CONTAINS(ErrorOf([&] { Parse(fault.first); }), fault.second);
  EXPECT_CONTAINS(ErrorOf([] { Parse(kTiny, "plain.bz2"); }),
                  "plain.bz2: the name says bzip2, but the data is not");
  EXPECT_CONTAINS(ErrorOf([] { ReadBalFile("missing.txt", 1); }),
                  "cannot read missing.txt: No such file");
}

TEST(BalFile, RoundTripsAndRefusesDamagedCompression) {
  const BalScene scene = Generate("8x300x900");
  for (const char* name : {"a.txt", "a.txt.gz", "a.txt.BZ2"}) {
    std::string bytes = Written(scene, name);
    EXPECT_TRUE(AreEqual(Parse(bytes, name), scene)) << name;
    if (name == std::string("a.txt")) continue;
    EXPECT_CONTAINS(
        ErrorOf([&] { Parse(bytes.substr(0, bytes.size() - 3), name); }),
        name + std::string(": the compressed data is truncated"));
    bytes[bytes.size() / 2] ^= 1;
    EXPECT_CONTAINS(ErrorOf([&] { Parse(bytes, name); }), "corrupt");
  }
}

// Larger than the reader's buffer, and cut into many pieces.
TEST(BalFile, ReadsALargeFileAndFindsItsFirstFault) {
  const BalScene scene = Generate("50x80000x320000");
  std::string text = Written(scene, "large.txt");
  ASSERT_GT(text.size(), 17u << 20);
  const TemporaryDirectory directory;
  std::vector<int> percentages;
  EXPECT_TRUE(
      AreEqual(ReadBalFile(directory.Write("in.txt", text), 2,
                           [&](int read) { percentages.push_back(read); }),
               scene));
  ASSERT_EQ(percentages.size(), 1u);
  EXPECT_NEAR(percentages[0], 100.0 * (16 << 20) / text.size(), 10);
  const std::size_t fault = text.find('.', 17u << 20);
  text[fault] = text[text.size() - 3] = 'x';
  const auto line = 1 + std::count(text.begin(), text.begin() + fault, '\n');
  EXPECT_CONTAINS(ErrorOf([&] { Parse(text); }),
                  "in.txt:" + std::to_string(line) + ": expected");
}

TEST(BalFile, GivesAValidSceneOrAnErrorAfterAnyDamage) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    try {
      const BalScene scene = Parse(test::Damaged(kTiny, random));
      for (std::int64_t i = 0; i < scene.num_observations(); ++i) {
        EXPECT_LT(scene.camera_indices[i], scene.num_cameras());
        EXPECT_LT(scene.point_indices[i], scene.num_points());
      }
    } catch (const std::runtime_error& error) {
      EXPECT_CONTAINS(error.what(), "in.txt:");
    }
  }
}

TEST(BalScene, NormalizationCentersAndScalesThePoints) {
  BalScene scene = Parse(kTiny);
  scene.points = {0, 0, 9, 1, 5, 2, 4, 3, 3};
  const Similarity similarity = Normalization(scene, 2);
  EXPECT_EQ(similarity.origin, (Vector3{1, 3, 3}));
  EXPECT_EQ(similarity.scale, 100.0 / 3);  // The distances are 10, 3 and 3.
  scene.points = {1, 2, 3};
  EXPECT_EQ(Normalization(scene, 2).scale, 1);
}

TEST(BalScene, EachSigmaMovesOnlyItsOwnParameters) {
  const BalScene original = Generate("5x20x60");
  const auto perturbed = [&](const Perturbation& perturbation) {
    BalScene scene = original;
    Perturb(perturbation, 1, &scene);
    return scene;
  };
  const BalScene turned = perturbed({0.1, 0, 0, 1});
  const BalScene shifted = perturbed({0, 0.1, 0, 1});
  const BalScene scattered = perturbed({0, 0, 0.1, 1});
  EXPECT_EQ(turned.points, original.points);
  EXPECT_EQ(shifted.points, original.points);
  EXPECT_EQ(scattered.cameras, original.cameras);
  for (int k = 0; k < 3; ++k) {
    EXPECT_NE(turned.cameras[k], original.cameras[k]);
    EXPECT_NEAR(CameraCenter(turned.camera(0))[k],
                CameraCenter(original.camera(0))[k], 1e-12);
    EXPECT_EQ(shifted.cameras[k], original.cameras[k]);
    EXPECT_NE(shifted.cameras[3 + k], original.cameras[3 + k]);
    EXPECT_NE(scattered.points[k], original.points[k]);
  }
  EXPECT_NE(perturbed({0, 0, 0.1, 2}).points, scattered.points);
}

TEST(SyntheticScene, DependsOnTheSeedAndNotOnTheThreads) {
  const BalScene scene = Generate("30x20000x70000", 5, 1);
  EXPECT_TRUE(AreEqual(scene, Generate("30x20000x70000", 5, 3)));
  EXPECT_FALSE(AreEqual(scene, Generate("30x20000x70000", 6, 1)));
}

TEST(SyntheticScene, HasAnySizeThatIsPossible) {
  for (const auto& [name, num_observations] : {std::pair("2x1x2", 2),
                                               {"3x10x20", 20},
                                               {"3x10x29", 29},
                                               {"40x7x280", 280},
                                               {"500x3x7", 7}}) {
    const BalScene scene = Generate(name);
    ASSERT_EQ(scene.num_observations(), num_observations);
    for (int i = 1; i < num_observations; ++i) {
      EXPECT_LT(
          std::pair(scene.point_indices[i - 1], scene.camera_indices[i - 1]),
          std::pair(scene.point_indices[i], scene.camera_indices[i]));
    }
  }
  EXPECT_CONTAINS(ErrorOf([] { Generate("3x10x19"); }), "no scene has");
  EXPECT_CONTAINS(ErrorOf([] { Generate("3x10x31"); }), "no scene has");
  EXPECT_CONTAINS(ErrorOf([] { Generate("9x1e9x3e9"); }), "past the limit");
  EXPECT_FALSE(ParseSyntheticShape("3x10"));
}

TEST(SyntheticScene, T257IsAsMuchWorkAsTheSceneThatPeersWereTimedOn) {
  const BalScene scene = Generate("T257");
  ASSERT_EQ(scene.num_cameras(), 257);
  ASSERT_EQ(scene.num_points(), 65132);
  ASSERT_EQ(scene.num_observations(), 225911);
  std::vector<char> is_filled(257 * 257);
  double num_products = 0;
  for (int i = 0, first = 0; i < scene.num_observations(); ++i) {
    if (scene.point_indices[i] != scene.point_indices[first]) first = i;
    for (int j = first; j <= i; ++j, ++num_products)
      is_filled[257 * scene.camera_indices[i] + scene.camera_indices[j]] = 1;
  }
  const double fill =
      std::count(is_filled.begin(), is_filled.end(), 1) / (257 * 258 / 2.0);
  EXPECT_NEAR(num_products / 0.85e6, 1, 0.05);
  EXPECT_NEAR(fill / 0.58, 1, 0.05);
  EXPECT_NEAR(std::sqrt(Cost(scene) / scene.num_observations()) / 10, 1, 0.05);
}

}  // namespace
}  // namespace ceres_gpu::examples
