// COLMAP models: their files, their cameras and what is refined.

#include <filesystem>
#include <map>
#include <random>

#include "bundle_adjuster/colmap_file.h"
#include "bundle_adjuster/scenes.h"
#include "support/damage.h"
#include "support/temporary_directory.h"
#include "support/test_support.h"

namespace ceres_gpu::examples {
namespace {

using test::ReadFile;
using test::TemporaryDirectory;
using Files = std::map<std::string, std::string>;

// Image 9 has no keypoints, and camera 8 no image.
Files TinyModel() {
  return {{"cameras.txt",
           "# A comment\n"
           "5 PINHOLE 640 480 500 510 320 240\n"
           "8 SIMPLE_RADIAL 64 48 50 32 24 -0.1\n"},
          {"images.txt",
           "7 1 0 0 0 0 0 0 5 left view.jpg\n"
           "10 20 -1 370 291 40\n"
           "9 1 0 0 0 0 1 0 5 blank.jpg\n"
           "\n"
           "3 0 0 0 2 1 0 0 5 right.jpg\n"
           "321.5 189 40\n"},
          {"points3D.txt", "40 1 1 10 255 128 0 0.5 7 1 3 0\n"}};
}

Files WithFrames() {
  Files files = TinyModel();
  files["rigs.txt"] = "2 1 CAMERA 5\n";
  files["frames.txt"] =
      "1 2 1 0 0 0 0 0 0 1 CAMERA 5 7\n"
      "2 2 1 0 0 0 0 1 0 1 CAMERA 5 9\n"
      "4 2 0 0 0 1 1.5 0 0 1 CAMERA 5 3\n";
  return files;
}

Files Edited(Files files, const std::string& name, const std::string& from,
             const std::string& to) {
  files[name] = Replaced(files[name], from, to);
  return files;
}

ColmapModel Parse(const Files& files) {
  const TemporaryDirectory directory;
  for (const auto& [name, bytes] : files) directory.Write(name, bytes);
  return ReadColmapModel(directory.path());
}

Files Written(ColmapModel model, bool is_binary) {
  const TemporaryDirectory directory;
  model.is_binary = is_binary;
  WriteColmapModel(model, directory.path());
  Files files;
  for (const auto& entry :
       std::filesystem::directory_iterator(directory.path()))
    files[entry.path().filename()] = ReadFile(entry.path());
  return files;
}

double Cost(const ColmapModel& model) {
  return Refine(MakeColmapReconstruction(model).get(), 0).initial_cost;
}

TEST(ColmapFile, KeepsEverythingThroughBinaryAndText) {
  const Files text = Written(Parse(Written(Parse(WithFrames()), true)), false);
  for (const auto& [name, original] : WithFrames()) {
    // The frame's pose counts, with its quaternion at unit length.
    const std::string expected = Replaced(
        Replaced(original, "# A comment\n", ""), "0 0 0 2 1 ", "0 0 0 1 1.5 ");
    EXPECT_EQ(text.at(name).substr(text.at(name).find('\n') + 1), expected);
  }
}

TEST(ColmapFile, ReadsTextHoweverItWasSaved) {
  const Files clean = Written(Parse(TinyModel()), true);
  const std::pair<const char*, const char*> edits[] = {
      {"\n", "\r\n"},         {"\n", "\r"},
      {"\n", "\n\n"},         {"\n", " \n"},
      {"\n\n", "\n"},         {"0 ", "0\t"},
      {"PINHOLE", "pinhole"}, {"# A", "\xEF\xBB\xBF# A"}};
  for (const auto& [from, to] : edits) {
    Files files = TinyModel();
    for (auto& file : files) file.second = Replaced(file.second, from, to);
    EXPECT_EQ(Written(Parse(files), true), clean) << files["images.txt"];
  }
}

TEST(ColmapFile, NamesTheFileLineAndCauseOfAFault) {
  const char* const faults[][4] = {
      {"cameras.txt", "PINHOLE", "EUCM",
       "cameras.txt:2: expected a supported camera model"},
      {"cameras.txt", " 320 240", " 320",
       "cameras.txt:2: expected a camera parameter"},
      {"cameras.txt", " 320 240", " 320 240 1",
       "cameras.txt:2: expected the end of the line"},
      {"cameras.txt", "8 SIMPLE", "5 SIMPLE",
       "cameras.txt:3: a camera id is 5 for the second"},
      {"images.txt", "5 right", "6 right", "images.txt:5: camera 6 is not in"},
      {"images.txt", "0 0 0 2", "0 0 0 0", "images.txt:5: the quaternion"},
      {"images.txt", "189 40", "189",
       "images.txt:6: expected a keypoint's point id"},
      {"images.txt", "189 40", "189 41",
       "points3D.txt:1: point 40 lists keypoint 0 of image 3"},
      {"points3D.txt", " 3 0", "",
       "points3D.txt: there is no point 40 with keypoint 0 of image 3"},
      {"points3D.txt", " 3 0", " 3 1",
       "keypoint 1 of image 3, which is not in"},
      {"points3D.txt", " 3 0", " 3 0 3 0", "twice"},
      {"points3D.txt", " 3 0", " 4 0", "points3D.txt:1: image 4 is not in"},
      {"points3D.txt", "1 10", "1 nan",
       "points3D.txt:1: expected a coordinate"},
      {"rigs.txt", "2 1", "2 2", "rigs.txt:1: only rigs of one camera"},
      {"frames.txt", "5 9", "5 7",
       "frames.txt:2: an image id is 7 for the second"}};
  for (const auto& fault : faults) {
    EXPECT_CONTAINS(ErrorOf([&] {
                      Parse(Edited(WithFrames(), fault[0], fault[1], fault[2]));
                    }),
                    fault[3]);
  }
  Files incomplete = TinyModel();
  incomplete.erase("images.txt");
  EXPECT_CONTAINS(ErrorOf([&] { Parse(incomplete); }),
                  "images.txt: No such file");
  EXPECT_CONTAINS(ErrorOf([] { Parse({}); }), "has no COLMAP model");
}

TEST(ColmapFile, RefusesATruncatedBinaryFile) {
  const Files whole = Written(Parse(WithFrames()), true);
  std::mt19937 random(1);
  for (const auto& [name, bytes] : whole) {
    for (std::size_t size = 0; size < bytes.size(); size += 1 + random() % 3) {
      Files files = whole;
      files[name].resize(size);
      EXPECT_CONTAINS(ErrorOf([&] { Parse(files); }), name);
    }
  }
}

TEST(ColmapFile, GivesAModelThatRoundTripsOrAnErrorAfterAnyDamage) {
  std::mt19937 random(1);
  for (const Files& whole :
       {WithFrames(), Written(Parse(WithFrames()), true)}) {
    for (const auto& [name, bytes] : whole) {
      for (int trial = 0; trial < 30; ++trial) {
        Files files = whole;
        files[name] = test::Damaged(bytes, random);
        ColmapModel model;
        const std::string error = ErrorOf([&] { model = Parse(files); });
        if (error == "no error") {
          EXPECT_EQ(Parse(Written(model, model.is_binary)).images.size(),
                    model.images.size());
        } else {
          EXPECT_CONTAINS(error, name.substr(name.find('.')) + ":");
        }
      }
    }
  }
}

TEST(ColmapFile, RefusesAFolderWhereColmapWouldReadAnotherModel) {
  const TemporaryDirectory directory;
  const ColmapModel text = Parse(TinyModel());
  CheckColmapFolder(text, directory.Path("new/folder"));
  EXPECT_EQ(directory.NumEntries(), 0);
  WriteColmapModel(Parse(WithFrames()), directory.path());
  EXPECT_CONTAINS(ErrorOf([&] { CheckColmapFolder(text, directory.path()); }),
                  "frames.txt");
  WriteColmapModel(Parse(Written(text, true)), directory.path());
  EXPECT_CONTAINS(ErrorOf([&] { CheckColmapFolder(text, directory.path()); }),
                  "cameras.bin");
}

// The costs are those that COLMAP 3.10's bundle_adjuster reports for these
// models, to its six digits.
TEST(ColmapModel, EachCameraModelProjectsAsColmapDoes) {
  const std::pair<const char*, double> cameras[] = {
      {"SIMPLE_PINHOLE 640 480 500 320 240", 111.918},
      {"PINHOLE 640 480 500 550 320 240", 115.431},
      {"SIMPLE_RADIAL 640 480 500 320 240 0.1", 115.925},
      {"RADIAL 640 480 500 320 240 0.1 -0.2", 113.476},
      {"OPENCV 640 480 500 550 320 240 0.1 -0.2 0.03 0.04", 119.275},
      {"OPENCV_FISHEYE 640 480 500 550 320 240 0.1 -0.2 0.3 0.4", 106.135},
      {"FULL_OPENCV 640 480 500 550 320 240 .1 -.2 .03 .04 .5 .6 .7 .8",
       91.2739},
      {"SIMPLE_RADIAL_FISHEYE 640 480 500 320 240 0.1", 103.659},
      {"RADIAL_FISHEYE 640 480 500 320 240 0.1 -0.2", 102.125},
      {"THIN_PRISM_FISHEYE 640 480 500 550 320 240 .1 -.2 .03 .04 .5 .6 .07 "
       ".08",
       109.632},
  };
  for (const auto& [camera, pixels] : cameras) {
    Files files = Edited(TinyModel(), "points3D.txt", "1 1 10", "5 3 10");
    files["cameras.txt"] = std::string("5 ") + camera + "\n";
    EXPECT_NEAR(std::sqrt(Cost(Parse(files)) / 4) / pixels, 1, 5e-6) << camera;
  }
}

TEST(ColmapModel, HasTheCostOfTheSceneItIsMadeFrom) {
  const BalScene scene = Generate("6x50x200");
  const double cost =
      Refine(MakeBalReconstruction(scene, {}).get(), 0).initial_cost;
  EXPECT_NEAR(Cost(ToColmapModel(scene, /*share_camera=*/false)) / cost, 1,
              1e-12);
}

TEST(ColmapModel, LeavesOutObservationsBehindAnImage) {
  ColmapModel model = ToColmapModel(Generate("6x50x200"), true);
  for (double& value : model.points[0].position) value = 0;
  model.images[model.points[0].track[0].image_id - 1].pose.translation[2] -=
      100;
  const int count =
      Refine(MakeColmapReconstruction(model).get(), 0).num_residual_blocks;
  EXPECT_LE(count, 200 - static_cast<int>(
                             model.images[model.points[0].track[0].image_id - 1]
                                 .keypoints.size()));
  EXPECT_GT(count, 100);
}

TEST(ColmapModel, EveryInterfaceRefinesWhatColmapDoes) {
  ColmapModel model = ToColmapModel(Generate("6x200x800"), false);
  model.cameras[2] = {
      3, Lens::kOpenCv, 4000, 4000, {1300, 1300, 2000, 2000, 0, 0, 0, 0}};
  const double stock_cost =
      Refine(MakeColmapReconstruction(model).get(), 4).final_cost;
  for (const Api api : {Api::kHost, Api::kDevice, Api::kArrays}) {
    const TemporaryDirectory directory;
    const auto reconstruction = MakeColmapReconstruction(model);
    EXPECT_NEAR(Refine(reconstruction.get(), 4, api).final_cost / stock_cost, 1,
                1e-8);
    reconstruction->Write(directory.path());
    const ColmapModel refined = ReadColmapModel(directory.path());
    EXPECT_NEAR(Cost(refined) / stock_cost, 1, 1e-8);
    EXPECT_EQ(refined.images[0].pose.translation,
              model.images[0].pose.translation);
    EXPECT_EQ(refined.images[1].pose.translation[0],
              model.images[1].pose.translation[0]);
    EXPECT_NE(refined.images[1].pose.translation[1],
              model.images[1].pose.translation[1]);
    EXPECT_NE(refined.cameras[0].parameters[0], model.cameras[0].parameters[0]);
    EXPECT_EQ(refined.cameras[0].parameters[1], model.cameras[0].parameters[1]);
    EXPECT_GT(refined.points[0].error, 0);
  }
}

}  // namespace
}  // namespace ceres_gpu::examples
