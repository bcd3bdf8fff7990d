// gpu-benchmarks' raw files. They have no header, so a wrong type or dimension
// shows only in their size and in the size of their numbers.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <type_traits>

#include "cec2022/data_file.h"
#include "cec2022/layout.h"
#include "cec2022/plan.h"
#include "cec2022/report_errors.h"
#include "ceres_gpu/cec2022_instance.h"
#include "platform/memory.h"

namespace ceres_gpu::cec2022 {
namespace {

template <typename T>
using OtherType = std::conditional_t<std::is_same_v<T, float>, double, float>;

template <typename T>
std::string TypeName() {
  return std::is_same_v<T, float>    ? "float"
         : std::is_same_v<T, double> ? "double"
                                     : "32-bit integer";
}

class RawFile {
 public:
  RawFile(const std::string& path, const std::string& role)
      : path_(path.empty() ? throw std::invalid_argument("No " + role +
                                                         " file is named.")
                           : path),
        file_(OpenDataFile(path)),
        bytes_(std::filesystem::file_size(path)) {}

  const std::string& path() const { return path_; }
  std::size_t bytes() const { return bytes_; }

  template <typename T>
  std::vector<T> ReadFirst(std::size_t count) {
    if (bytes_ < count * sizeof(T)) {
      Reject(path_, "the file is too short: it has " + std::to_string(bytes_) +
                        " bytes, and " + std::to_string(count) + " " +
                        TypeName<T>() + "s take " +
                        std::to_string(count * sizeof(T)));
    }
    if (static_cast<double>(count) * (sizeof(T) + sizeof(double)) >
        static_cast<double>(internal::HostMemoryBytes())) {
      Reject(path_, "its " + std::to_string(count) +
                        " numbers do not fit in the memory");
    }
    std::vector<T> numbers(count);
    file_.seekg(0);
    if (!file_.read(reinterpret_cast<char*>(numbers.data()),
                    static_cast<std::streamsize>(count * sizeof(T)))) {
      Reject(path_, "reading failed");
    }
    return numbers;
  }

 private:
  std::string path_;
  std::ifstream file_;
  std::size_t bytes_;
};

// What a file of reals should hold.
struct Shape {
  std::size_t num_rows;
  std::size_t row_length;
  double typical_row_norm;
};

// The mean of |log(norm / typical norm)| over the first rows, read as T.
template <typename T>
double Strangeness(RawFile* file, const Shape& shape) {
  constexpr std::size_t kMaxSampledRows = 16;
  const std::size_t num_rows =
      std::min({shape.num_rows, kMaxSampledRows,
                file->bytes() / (shape.row_length * sizeof(T))});
  const std::vector<T> numbers =
      file->ReadFirst<T>(num_rows * shape.row_length);
  double sum = 0;
  for (std::size_t row = 0; row < num_rows; ++row) {
    double norm = 0;
    for (std::size_t j = 0; j < shape.row_length; ++j) {
      norm = std::hypot(norm, numbers[row * shape.row_length + j]);
    }
    sum += std::abs(std::log(norm / shape.typical_row_norm));
  }
  return num_rows > 0 && std::isfinite(sum)
             ? sum / static_cast<double>(num_rows)
             : std::numeric_limits<double>::infinity();
}

template <typename T>
std::vector<double> ReadReals(RawFile* file, const Shape& shape) {
  // Bytes of the wrong type give numbers that are wrong by far more than this.
  const double plausible = std::log(30.0);
  if (Strangeness<T>(file, shape) > plausible &&
      Strangeness<OtherType<T>>(file, shape) <= plausible) {
    Reject(file->path(), "the file holds " + TypeName<OtherType<T>>() +
                             "s, but is read as " + TypeName<T>() + "s");
  }
  const std::vector<T> numbers =
      file->ReadFirst<T>(shape.num_rows * shape.row_length);
  if (!std::all_of(numbers.begin(), numbers.end(),
                   [](T number) { return std::isfinite(number); })) {
    Reject(file->path(), "the file holds a number that is not finite");
  }
  return {numbers.begin(), numbers.end()};
}

template <typename T>
Instance Read(int function, int dimension, const DataFiles& files) {
  constexpr double kTypicalShift = 10;
  const std::size_t count =
      MakeLayout(function, dimension, Definition::kOfficial).num_components;
  const std::size_t length = dimension;
  Instance instance;
  instance.function = function;
  instance.dimension = dimension;

  RawFile matrix(files.matrix, "matrix");
  instance.matrices = ReadReals<T>(&matrix, {count * length, length, 1});
  if (matrix.bytes() % (length * length * sizeof(T)) != 0) {
    Reject(files.matrix, "its " + std::to_string(matrix.bytes()) +
                             " bytes are not a whole number of " +
                             TypeName<T>() + " matrices of dimension " +
                             std::to_string(dimension));
  }
  RawFile shift(files.shift, "shift");
  instance.shifts = ReadReals<T>(
      &shift, {count, length, kTypicalShift * std::sqrt(dimension)});
  if (std::filesystem::equivalent(files.matrix, files.shift))
    Reject(files.shift,
           "the file is named for both the matrices and the shifts");
  // Files may hold more than the function needs, but then as many of each.
  const std::size_t num_matrices =
      matrix.bytes() / (length * length * sizeof(T));
  const std::size_t num_shifts = shift.bytes() / (length * sizeof(T));
  if (num_matrices != num_shifts &&
      std::min(num_matrices, num_shifts) > count) {
    Reject(files.matrix, "it has " + std::to_string(num_matrices) +
                             " matrices for " + std::to_string(num_shifts) +
                             " shifts, so the files are not of dimension " +
                             std::to_string(dimension));
  }
  if (IsHybrid(function)) {
    instance.shuffle =
        RawFile(files.shuffle, "shuffle").ReadFirst<std::int32_t>(length);
    CheckShuffle(instance.shuffle, dimension, files.shuffle);
  }
  return instance;
}

}  // namespace

template <typename T>
bool ReadBinaryInstance(int function, int dimension, const DataFiles& files,
                        Instance* instance, std::string* error) {
  return ReportErrors(error,
                      [&] { *instance = Read<T>(function, dimension, files); });
}

template bool ReadBinaryInstance<float>(int, int, const DataFiles&, Instance*,
                                        std::string*);
template bool ReadBinaryInstance<double>(int, int, const DataFiles&, Instance*,
                                         std::string*);

}  // namespace ceres_gpu::cec2022
