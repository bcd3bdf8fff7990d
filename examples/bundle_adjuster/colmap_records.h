// One file of a COLMAP model as a sequence of records. A text file has a record
// per line and lists that run to the line's end. A binary file has the same
// values in little-endian form, with a count before the records and each list.

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_COLMAP_RECORDS_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_COLMAP_RECORDS_H_

#include <cmath>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "bundle_adjuster/text.h"
#include "common/output_files.h"

namespace ceres_gpu::examples {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__);

// A value of an enumeration: a number in binary files, a name in text.
struct NamedValue {
  std::int32_t number;
  const char* name;
};

// Errors throw std::runtime_error with the file, and the line or byte. `what`
// names the expected value for them.
class RecordReader {
 public:
  RecordReader(std::string path, bool is_binary);

  // Checks that the last record was read to its end, and starts the next.
  bool NextRecord();
  // Moves to a record's second line, which holds numbers and may be empty.
  void NextLineOfRecord();

  template <class T>
  T Read(const char* what) {
    if (!is_binary_) {
      const std::string_view word = TakeWord(line_);
      const std::optional<T> value = ParseNumber<T>(word);
      if (!value) Fail(Unexpected(what, word));
      return *value;
    }
    T value;
    std::memcpy(&value, TakeBytes(sizeof(T), what), sizeof(T));
    if (!std::isfinite(value)) Fail(std::string(what) + " is not finite");
    return value;
  }

  // The number of items in the list that starts here.
  std::size_t ReadListSize(int words_per_item, int bytes_per_item,
                           const char* what);
  std::string ReadName();
  // Returns the position in `known`.
  int ReadEnum(const std::vector<NamedValue>& known, const char* what);

  [[noreturn]] void Fail(const std::string& cause) const;

 private:
  const char* TakeBytes(std::size_t size, const char* what);
  void CheckLineIsRead();
  std::string_view TakeLine();

  std::string path_;
  bool is_binary_;
  std::string contents_;
  std::string_view rest_;
  std::uint64_t num_records_left_ = 0;  // Binary only.
  std::string_view line_;               // Text only.
  std::int64_t line_number_ = 0;
};

class RecordWriter {
 public:
  // `columns` becomes the comment at the top of a text file.
  RecordWriter(const std::string& path, bool is_binary, const char* columns,
               std::uint64_t num_records);

  template <class T>
  void Write(T value) {
    if (is_binary_) {
      buffer_.append(reinterpret_cast<const char*>(&value), sizeof(T));
    } else {
      AppendNumber(value, ' ', buffer_);
    }
  }

  void WriteListSize(std::uint64_t size);
  void WriteName(const std::string& name);
  void WriteEnum(const NamedValue& value);
  void EndLine();

  OutputFile& file() { return file_; }

 private:
  OutputFile file_;
  bool is_binary_;
  std::string buffer_;
};

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_COLMAP_RECORDS_H_
