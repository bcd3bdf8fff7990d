#include "cec2022/suite_flags.h"

#include <strings.h>

#include <cmath>
#include <iostream>
#include <random>
#include <stdexcept>

#include "common/command_line.h"
#include "common/machine_flags.h"
#include "common/progress.h"
#include "gflags/gflags.h"
#include "platform/memory.h"
#include "platform/text_fields.h"

DEFINE_string(function, "all",
              "A function from 1 to 12, several with commas between, or all.");
DEFINE_int32(dimension, 20, "The number of variables.");
DEFINE_uint64(seed, 1,
              "Chooses the data where no files are named, and random points.");
DEFINE_string(definition, "official",
              "Whose F3, F4, F5 and F7: official or gpu-benchmarks.");
DEFINE_string(data_dir, "", "The folder of the organisers' text files.");
DEFINE_string(matrix_file, "",
              "gpu-benchmarks' binary matrices, of the type in --precision.");
DEFINE_string(shift_file, "", "Its binary shifts.");
DEFINE_string(shuffle_file, "", "Its binary shuffle, for F6, F7 and F8.");
DEFINE_string(precision, "double",
              "float or double: the type in binary files, and the arithmetic "
              "of evaluate and bench.");

namespace ceres_gpu::examples {

void Require(bool succeeded, const std::string& error) {
  if (!succeeded) throw std::runtime_error(error);
}

void RequireAtLeast(const char* flag, std::int64_t value, std::int64_t least) {
  Require(value >= least, "--" + std::string(flag) + " must be at least " +
                              std::to_string(least) + ".");
}

std::vector<int> FunctionsFromFlags() {
  std::vector<int> functions;
  std::string error;
  if (strcasecmp(FLAGS_function.c_str(), "all") == 0) {
    Require(cec2022::IsDefined(1, FLAGS_dimension, &error), error);
    for (int function = 1; function <= cec2022::kNumFunctions; ++function) {
      if (cec2022::IsDefined(function, FLAGS_dimension, &error)) {
        functions.push_back(function);
      } else {
        std::cerr << "Skipped. " << error << '\n';
      }
    }
    return functions;
  }
  for (const std::string& word : Split(FLAGS_function, ',')) {
    const bool has_letter = word[0] == 'F' || word[0] == 'f';
    const auto function = internal::ParseNumber<int>(word.substr(has_letter));
    if (!function) ThrowBadFlag("function", word);
    Require(cec2022::IsDefined(*function, FLAGS_dimension, &error), error);
    functions.push_back(*function);
  }
  if (functions.empty()) ThrowBadFlag("function", "");
  return functions;
}

cec2022::Instance SeededInstance(int function, int dimension) {
  const Progress progress("Making the data of F" + std::to_string(function));
  cec2022::Instance instance;
  std::string error;
  Require(cec2022::MakeSeededInstance(function, dimension, FLAGS_seed,
                                      &instance, &error),
          error);
  return instance;
}

cec2022::DataFiles DataFilesFromFlags(int function) {
  if (FlagIsGiven("data_dir"))
    return cec2022::OfficialFiles(function, FLAGS_dimension, FLAGS_data_dir);
  return {FLAGS_matrix_file, FLAGS_shift_file, FLAGS_shuffle_file};
}

cec2022::Instance InstanceFromFlags(int function) {
  cec2022::Instance instance;
  std::string error;
  if (UsesBinaryFiles()) {
    RefuseFlags({"data_dir"}, "binary files");
    const auto read = UsesFloat() ? cec2022::ReadBinaryInstance<float>
                                  : cec2022::ReadBinaryInstance<double>;
    Require(read(function, FLAGS_dimension, DataFilesFromFlags(function),
                 &instance, &error),
            error);
  } else if (FlagIsGiven("data_dir")) {
    const Progress progress("Reading " + FLAGS_data_dir);
    Require(cec2022::ReadOfficialInstance(function, FLAGS_dimension,
                                          FLAGS_data_dir, &instance, &error),
            error);
  } else {
    instance = SeededInstance(function, FLAGS_dimension);
  }
  instance.definition = ParseChoice<cec2022::Definition>(
      "definition", FLAGS_definition,
      {{"official", cec2022::Definition::kOfficial},
       {"gpu-benchmarks", cec2022::Definition::kGpuBenchmarks}});
  return instance;
}

bool UsesBinaryFiles() {
  return FlagIsGiven("matrix_file") || FlagIsGiven("shift_file") ||
         FlagIsGiven("shuffle_file");
}

bool UsesFloat() {
  return ParseChoice<bool>("precision", FLAGS_precision,
                           {{"float", true}, {"double", false}});
}

cec2022::Processor ProcessorFromFlags() {
  const Library library = LibraryFromFlags();
  if (library == Library::kAuto) return cec2022::Processor::kAuto;
  return ResolveLibrary(library) == ceres::CUDA ? cec2022::Processor::kCuda
                                                : cec2022::Processor::kCpu;
}

std::vector<double> RandomPoints(std::int64_t count) {
  // Commands keep a second copy.
  const double bytes = 16.0 * static_cast<double>(count) * FLAGS_dimension;
  Require(bytes <= static_cast<double>(internal::HostMemoryBytes()),
          "The points need " + internal::FormatBytes(bytes) +
              ", which is more than the machine's memory.");
  std::mt19937_64 engine(FLAGS_seed);
  std::vector<double> points(count * FLAGS_dimension);
  for (double& x : points) {
    x = cec2022::kBound * (std::ldexp(engine() >> 11, -52) - 1);
  }
  return points;
}

}  // namespace ceres_gpu::examples
