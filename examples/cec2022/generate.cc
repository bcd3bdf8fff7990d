// cec2022 generate: a seeded instance as the organisers' text files or as
// gpu-benchmarks' binary ones.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <list>

#include "cec2022/commands.h"
#include "cec2022/suite_flags.h"
#include "common/command_line.h"
#include "common/output_files.h"
#include "common/progress.h"
#include "gflags/gflags.h"
#include "platform/text_fields.h"

DEFINE_string(output_dir, "", "The folder to write to, which is created.");
DEFINE_string(format, "text",
              "text (the organisers') or binary (gpu-benchmarks').");
DEFINE_bool(overwrite, false, "Replace files that exist and differ.");

namespace ceres_gpu::examples {
namespace {

namespace fs = std::filesystem;

template <typename T>
std::string Text(const std::vector<T>& numbers, std::size_t row_length) {
  std::string text;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    internal::AppendNumber(numbers[i], (i + 1) % row_length == 0 ? '\n' : ' ',
                           text);
  }
  return text;
}

template <typename T, typename From>
std::string Bytes(const std::vector<From>& numbers) {
  const std::vector<T> converted(numbers.begin(), numbers.end());
  return {reinterpret_cast<const char*>(converted.data()),
          converted.size() * sizeof(T)};
}

// Files that appear together, or not at all.
class FileSet {
 public:
  void Add(const std::string& path, const std::string& contents) {
    paths_.push_back(path);
    if (fs::exists(path) && !FLAGS_overwrite) {
      std::ifstream existing(path, std::ios::binary);
      Require(std::equal(contents.begin(), contents.end(),
                         std::istreambuf_iterator<char>(existing), {}),
              path + " exists and differs; --overwrite replaces it.");
      return;
    }
    OutputFile& file = files_.emplace_back(path);
    file.Write(contents);
    file.Close();
  }

  void Commit() {
    for (OutputFile& file : files_) file.Commit();
    for (const std::string& path : paths_) std::cout << path << '\n';
  }

 private:
  std::list<OutputFile> files_;
  std::vector<std::string> paths_;
};

void AddText(const cec2022::Instance& instance, FileSet* files) {
  // One shift file serves every dimension up to its rows' length.
  constexpr int kShiftRowLength = 100;
  const int dimension = instance.dimension;
  const cec2022::DataFiles names =
      cec2022::OfficialFiles(instance.function, dimension, FLAGS_output_dir);
  files->Add(names.matrix, Text(instance.matrices, dimension));
  files->Add(
      names.shift,
      dimension >= kShiftRowLength
          ? Text(instance.shifts, dimension)
          : Text(SeededInstance(instance.function, kShiftRowLength).shifts,
                 kShiftRowLength));
  if (cec2022::IsHybrid(instance.function)) {
    files->Add(names.shuffle, Text(instance.shuffle, dimension));
  }
}

template <typename T>
void AddBinary(const cec2022::Instance& instance, const std::string& type,
               FileSet* files) {
  const auto path = [&](const std::string& role, const std::string& ending) {
    return fs::path(FLAGS_output_dir) /
           (role + std::to_string(instance.function) + "_D" +
            std::to_string(instance.dimension) + ending + ".bin");
  };
  files->Add(path("M_", type), Bytes<T>(instance.matrices));
  files->Add(path("shift_data_", type), Bytes<T>(instance.shifts));
  if (cec2022::IsHybrid(instance.function)) {
    files->Add(path("shuffle_data_", ""),
               Bytes<std::int32_t>(instance.shuffle));
  }
}

}  // namespace

void RunGenerate() {
  const bool is_text = ParseChoice<bool>("format", FLAGS_format,
                                         {{"text", true}, {"binary", false}});
  const bool uses_float = UsesFloat();
  Require(!FLAGS_output_dir.empty(), "generate needs --output_dir.");
  Require(!is_text || !uses_float, "--precision=float needs --format=binary.");
  const std::vector<int> functions = FunctionsFromFlags();
  fs::create_directories(FLAGS_output_dir);
  FileSet files;
  for (const int function : functions) {
    if (InterruptGuard::Interrupted()) return;
    const cec2022::Instance instance =
        SeededInstance(function, FLAGS_dimension);
    const Progress progress("Writing F" + std::to_string(function));
    if (is_text) {
      AddText(instance, &files);
    } else if (uses_float) {
      AddBinary<float>(instance, "_float", &files);
    } else {
      AddBinary<double>(instance, "_double", &files);
    }
  }
  files.Commit();
}

}  // namespace ceres_gpu::examples
