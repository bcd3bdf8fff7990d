// Reading and writing scenes. The peer for BAL is stdio, as in Ceres's example,
// with a compressed file piped through gzip or bzip2.

#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <stdexcept>

#include "bundle_adjuster/bal_file.h"
#include "bundle_adjuster/colmap_file.h"
#include "common/machine_flags.h"
#include "suite/cases.h"
#include "suite/shell.h"
#include "support/temporary_directory.h"

namespace ceres_gpu::examples {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

void Require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

File Open(const std::string& path, const std::string& compressor,
          bool to_write) {
  const char* mode = to_write ? "w" : "r";
  const std::string command =
      compressor + (to_write ? " >" : " -d <") + Quoted(path);
  File file = compressor.empty()
                  ? File(std::fopen(path.c_str(), mode), std::fclose)
                  : File(popen(command.c_str(), mode), pclose);
  Require(file != nullptr, "cannot open " + path);
  return file;
}

void WriteWithStdio(const BalScene& scene, const File& file) {
  std::fprintf(file.get(), "%zu %zu %zu\n",
               scene.cameras.size() / BalScene::kCameraSize,
               scene.points.size() / 3, scene.pixels.size());
  for (std::size_t i = 0; i < scene.pixels.size(); ++i) {
    std::fprintf(file.get(), "%d %d %.17g %.17g\n", scene.camera_indices[i],
                 scene.point_indices[i], scene.pixels[i].x, scene.pixels[i].y);
  }
  for (const auto* values : {&scene.cameras, &scene.points})
    for (const double value : *values)
      std::fprintf(file.get(), "%.17g\n", value);
  std::fflush(file.get());
  fsync(fileno(file.get()));  // As ours does. On a pipe it does nothing.
}

BalScene ReadWithStdio(const File& file) {
  int cameras = 0, points = 0, observations = 0;
  bool ok = std::fscanf(file.get(), "%d %d %d", &cameras, &points,
                        &observations) == 3;
  BalScene scene;
  scene.cameras.resize(std::size_t{BalScene::kCameraSize} * cameras);
  scene.points.resize(std::size_t{3} * points);
  scene.camera_indices.resize(observations);
  scene.point_indices.resize(observations);
  scene.pixels.resize(observations);
  for (int i = 0; i < observations; ++i) {
    ok &= std::fscanf(file.get(), "%d %d %lf %lf", &scene.camera_indices[i],
                      &scene.point_indices[i], &scene.pixels[i].x,
                      &scene.pixels[i].y) == 4;
  }
  for (auto* values : {&scene.cameras, &scene.points})
    for (double& value : *values)
      ok &= std::fscanf(file.get(), "%lf", &value) == 1;
  Require(ok, "fscanf cannot read the file");
  return scene;
}

void RequireSame(const BalScene& a, const BalScene& b) {
  Require(a.cameras == b.cameras && a.points == b.points &&
              a.camera_indices == b.camera_indices &&
              a.point_indices == b.point_indices &&
              std::memcmp(a.pixels.data(), b.pixels.data(),
                          a.pixels.size() * sizeof(Pixel)) == 0,
          "the scene reads back changed");
}

struct Times {
  double write, read;
  std::optional<Peer> write_peer = {}, read_peer = {};
};

// Each side must read what the other wrote. Both are timed on the peer's file.
Times TimeBal(const BalScene& scene, const std::string& suffix,
              const Repeats& repeats) {
  const std::string compressor = suffix == "gz"    ? "gzip"
                                 : suffix == "bz2" ? "bzip2"
                                                   : "";
  if (!compressor.empty()) RequireProgram(compressor);
  const test::TemporaryDirectory folder;
  const std::string ours = folder.Path("ours." + suffix);
  const std::string theirs = folder.Path("theirs." + suffix);
  const std::string peer =
      compressor.empty() ? "stdio" : "stdio and " + compressor;
  const int threads = ThreadsFromFlags();
  Times times;
  BalScene read;
  times.write =
      MedianSeconds(repeats, [&] { WriteBalFile(scene, ours, threads); });
  times.write_peer = {peer, MedianSeconds(repeats, [&] {
                        WriteWithStdio(scene, Open(theirs, compressor, true));
                      })};
  times.read =
      MedianSeconds(repeats, [&] { read = ReadBalFile(theirs, threads); });
  RequireSame(read, scene);
  times.read_peer = {peer, MedianSeconds(repeats, [&] {
                       read = ReadWithStdio(Open(theirs, compressor, false));
                     })};
  RequireSame(read, scene);
  RequireSame(ReadWithStdio(Open(ours, compressor, false)), scene);
  return times;
}

Times TimeColmap(const BalScene& scene, bool is_binary,
                 const Repeats& repeats) {
  ColmapModel model = ToColmapModel(scene, /*share_camera=*/false);
  model.is_binary = is_binary;
  const test::TemporaryDirectory folder;
  ColmapModel read;
  const Times times = {
      MedianSeconds(repeats, [&] { WriteColmapModel(model, folder.path()); }),
      MedianSeconds(repeats, [&] { read = ReadColmapModel(folder.path()); })};
  const auto same = [](const auto& a, const auto& b) {
    return a.position == b.position && a.track.size() == b.track.size();
  };
  Require(std::equal(read.points.begin(), read.points.end(),
                     model.points.begin(), model.points.end(), same),
          "the model reads back changed");
  return times;
}

}  // namespace

void FileCases(Suite& suite) {
  const SuiteSettings& settings = suite.settings();
  for (const std::string name : {"6x100x400", "40x6000x24000", "T257"}) {
    for (const std::string format :
         {"txt", "gz", "bz2", "colmap_txt", "colmap_bin"}) {
      std::optional<Times> times;
      const auto measured = [&]() -> const Times& {
        if (times) return *times;
        const BalScene scene =
            GenerateScene(Scaled(*ParseSyntheticShape(name), settings.scale),
                          settings.seed, ThreadsFromFlags());
        const Repeats repeats = {settings.repeat_seconds / 4};
        return times.emplace(
            format.rfind("colmap", 0) == 0
                ? TimeColmap(scene, format == "colmap_bin", repeats)
                : TimeBal(scene, format, repeats));
      };
      const std::string prefix = "files/" + name + "/" + format;
      suite.Case(prefix + "/write", [&] {
        return Measurement{measured().write, measured().write_peer};
      });
      suite.Case(prefix + "/read", [&] {
        return Measurement{measured().read, measured().read_peer};
      });
    }
  }
}

}  // namespace ceres_gpu::examples
