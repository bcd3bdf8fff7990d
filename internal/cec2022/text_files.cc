// Text files of numbers: the organisers' data, and lists of points.

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <iostream>
#include <string_view>
#include <utility>

#include "cec2022/data_file.h"
#include "cec2022/layout.h"
#include "cec2022/plan.h"
#include "cec2022/report_errors.h"
#include "ceres_gpu/cec2022_instance.h"

namespace ceres_gpu::cec2022 {
namespace {

// Reads the lines that hold numbers. "# " begins a comment.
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
    constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
    if (unread_.empty()) {
      if (!std::getline(input_, text_)) {
        if (input_.bad()) Reject(name_, "reading failed");
        return false;
      }
      unread_ = text_;
    }
    if (++line_ == 1 && unread_.substr(0, 3) == kByteOrderMark) {
      unread_.remove_prefix(3);
    }
    const std::string_view line = unread_.substr(0, unread_.find('\r'));
    unread_.remove_prefix(std::min(line.size() + 1, unread_.size()));
    // Without the blank, a spreadsheet's #VALUE! would hide its row.
    Parse(line.substr(0, line.find("# ")));
    return true;
  }

  void Parse(std::string_view line) {
    const auto is_mark = [](char c) { return c == ',' || c == ';'; };
    const auto is_separator = [&](char c) {
      return c == ' ' || c == '\t' || is_mark(c);
    };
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
      row_.push_back(ParseNumber(field, gap));
    }
  }

  double ParseNumber(const char* begin, const char* end) const {
    constexpr std::ptrdiff_t kMaxQuoted = 40;
    if (end - begin > 2 && *begin == '"' && end[-1] == '"') {
      ++begin;
      --end;
    }
    const bool has_plus = end - begin > 1 && begin[0] == '+' && begin[1] != '-';
    double number = 0;
    const auto [stop, error] = std::from_chars(begin + has_plus, end, number);
    if (error != std::errc() || stop != end || !std::isfinite(number)) {
      std::string field(begin, std::min(end - begin, kMaxQuoted));
      std::replace_if(
          field.begin(), field.end(), [](char c) { return c < ' ' || c > '~'; },
          '?');
      Reject(Place(), "\"" + field + "\" is not a finite number");
    }
    return number;
  }

  std::string name_;
  std::ifstream file_;
  std::istream& input_;
  std::string text_;
  std::string_view unread_;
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
    while (reader.Next()) {
      reader.AppendRow(dimension, /*may_be_longer=*/false, &numbers);
    }
    *points = std::move(numbers);
  });
}

}  // namespace ceres_gpu::cec2022
