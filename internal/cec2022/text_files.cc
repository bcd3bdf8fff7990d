// Text files of numbers: the organisers' data, and lists of points.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdio>
#include <filesystem>
#include <iostream>
#include <string_view>
#include <utility>

#include "cec2022/data_file.h"
#include "cec2022/layout.h"
#include "cec2022/plan.h"
#include "cec2022/report_errors.h"
#include "ceres_gpu/cec2022_instance.h"
#include "platform/memory.h"
#include "platform/text_fields.h"

namespace ceres_gpu::cec2022 {
namespace {

// Ample for a row of kMaxDimension numbers.
constexpr std::size_t kMaxLineBytes = 4 << 20;

// Reads the lines that hold numbers. A # and a blank begin a comment.
class RowReader {
 public:
  explicit RowReader(const std::string& path)
      : name_(path == "-" ? "standard input" : path),
        file_(path == "-" ? std::ifstream() : OpenDataFile(path)),
        input_(path == "-" ? std::cin : file_) {}

  // Returns false at the end of the file.
  bool Next() {
    row_.clear();
    while (row_.empty()) {
      if (!NextLine()) return false;
    }
    return true;
  }

  const std::vector<double>& row() const { return row_; }
  std::string Place() const { return name_ + ":" + std::to_string(line_); }

  // Appends the row, which must have `length` numbers; if `may_be_longer`, its
  // first `length` numbers.
  void AppendRow(std::size_t length, bool may_be_longer,
                 std::vector<double>* numbers) const {
    if (may_be_longer ? row_.size() < length : row_.size() != length) {
      Reject(Place(), "the row has " + std::to_string(row_.size()) +
                          " numbers, but the dimension is " +
                          std::to_string(length));
    }
    numbers->insert(numbers->end(), row_.data(), row_.data() + length);
  }

 private:
  // A line ends with LF, CR LF or CR.
  bool NextLine() {
    std::streambuf& bytes = *input_.rdbuf();
    if (bytes.sgetc() == EOF) return false;
    ++line_;
    text_.clear();
    int c = 0;
    while ((c = bytes.sbumpc()) != EOF && c != '\n' && c != '\r') {
      if (text_.size() == kMaxLineBytes) {
        Reject(Place(), "the line is longer than the limit of " +
                            std::to_string(kMaxLineBytes >> 20) + " MiB");
      }
      text_ += c == '\t' ? ' ' : static_cast<char>(c);
    }
    if (c == '\r' && bytes.sgetc() == '\n') bytes.sbumpc();
    text_ += ' ';
    const std::string_view line = internal::WithoutByteOrderMark(text_);
    // Without the blank, a spreadsheet's #VALUE! would hide its row.
    Parse(line.substr(0, line.find("# ")));
    return true;
  }

  void Parse(std::string_view line) {
    const auto is_mark = [](char c) { return c == ',' || c == ';'; };
    const auto is_separator = [&](char c) { return c == ' ' || is_mark(c); };
    const char* const end = line.data() + line.size();
    char first_separator = 0;
    for (const char* gap = line.data();;) {
      const char* const field = std::find_if_not(gap, end, is_separator);
      if (field == end) break;
      if (std::count_if(gap, field, is_mark) > (row_.empty() ? 0 : 1)) {
        Reject(Place(), "a field is empty");
      }
      const char* const mark = std::find_if(gap, field, is_mark);
      const char separator = mark == field ? ' ' : *mark;
      if (row_.size() == 1) first_separator = separator;
      if (row_.size() > 1 && separator != first_separator) {
        Reject(Place(),
               "the row mixes separators; use one kind, and write decimals "
               "with a point");
      }
      gap = std::find_if(field, end, is_separator);
      row_.push_back(
          ParseField({field, static_cast<std::size_t>(gap - field)}));
    }
  }

  double ParseField(std::string_view field) const {
    if (field.size() > 2 && field.front() == '"' && field.back() == '"') {
      field = field.substr(1, field.size() - 2);
    }
    if (const auto number = internal::ParseNumber<double>(field))
      return *number;
    const bool may_be_heading = line_ == 1 && row_.empty();
    Reject(
        Place(),
        internal::Unexpected("a finite number", field) +
            (may_be_heading ? "; if the line is a heading, start it with \"# \""
                            : ""));
  }

  std::string name_;
  std::ifstream file_;
  std::istream& input_;
  std::string text_;
  std::int64_t line_ = 0;
  std::vector<double> row_;
};

// The file's first rows; it may have more.
std::vector<double> ReadRows(const std::string& path, int num_rows,
                             int dimension, bool may_be_longer) {
  RowReader reader(path);
  std::vector<double> numbers;
  for (int row = 0; row < num_rows; ++row) {
    if (!reader.Next()) {
      Reject(path, "the file is too short: it has " + std::to_string(row) +
                       " of the " + std::to_string(num_rows) + " rows needed");
    }
    reader.AppendRow(dimension, may_be_longer, &numbers);
  }
  return numbers;
}

std::vector<int> ReadShuffle(const std::string& path, int dimension) {
  RowReader reader(path);
  std::vector<int> shuffle;
  while (reader.Next()) {
    for (const double index : reader.row()) {
      if (index != std::floor(index) || std::abs(index) > kMaxDimension) {
        Reject(reader.Place(), "the shuffle is not a permutation: " +
                                   std::to_string(index) + " is not an index");
      }
      shuffle.push_back(static_cast<int>(index));
    }
    if (shuffle.size() > kMaxDimension) break;
  }
  CheckShuffle(shuffle, dimension, path);
  return shuffle;
}

}  // namespace

DataFiles OfficialFiles(int function, int dimension,
                        const std::string& directory) {
  const std::filesystem::path folder(directory);
  const std::string number = std::to_string(function);
  const std::string suffix = number + "_D" + std::to_string(dimension) + ".txt";
  return {folder / ("M_" + suffix), folder / ("shift_data_" + number + ".txt"),
          folder / ("shuffle_data_" + suffix)};
}

bool ReadOfficialInstance(int function, int dimension,
                          const std::string& directory, Instance* instance,
                          std::string* error) {
  return ReportErrors(error, [&] {
    const int count =
        MakeLayout(function, dimension, Definition::kOfficial).num_components;
    const DataFiles files = OfficialFiles(function, dimension, directory);
    std::vector<double> matrices = ReadRows(files.matrix, count * dimension,
                                            dimension, /*may_be_longer=*/false);
    *instance = {
        function,
        dimension,
        Definition::kOfficial,
        ReadRows(files.shift, count, dimension, /*may_be_longer=*/true),
        std::move(matrices),
        IsHybrid(function) ? ReadShuffle(files.shuffle, dimension)
                           : std::vector<int>()};
  });
}

bool ReadPoints(const std::string& path, int dimension,
                std::vector<double>* points, std::string* error) {
  return ReportErrors(error, [&] {
    RowReader reader(path);
    std::vector<double> numbers;
    // A vector that grows holds three times its contents for a moment.
    const std::size_t max_bytes = internal::HostMemoryBytes() / 4;
    while (reader.Next()) {
      reader.AppendRow(dimension, /*may_be_longer=*/false, &numbers);
      if (numbers.size() * sizeof(double) > max_bytes) {
        Reject(reader.Place(),
               "the points take more than a quarter of the memory; split the "
               "file");
      }
    }
    *points = std::move(numbers);
  });
}

}  // namespace ceres_gpu::cec2022
