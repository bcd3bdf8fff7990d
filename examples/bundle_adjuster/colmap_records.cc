#include "bundle_adjuster/colmap_records.h"

#include <strings.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <system_error>
#include <utility>

#include "platform/memory.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::examples {
namespace {

std::string ReadWholeFile(const std::string& path) {
  std::error_code error;
  const auto size =
      static_cast<std::int64_t>(std::filesystem::file_size(path, error));
  if (error) throw std::system_error(error, "cannot read " + path);
  // The file and the model made from it are in memory together.
  if (size > internal::HostMemoryBytes() / 2) {
    throw std::runtime_error(path + ": " + internal::FormatBytes(size) +
                             " is more than half of the memory");
  }
  std::string contents(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(contents.data(), size))
    throw std::system_error(errno, std::generic_category(),
                            "cannot read " + path);
  return contents;
}

bool IsBlankOrComment(std::string_view line) {
  const std::string_view word = TakeWord(line);
  return word.empty() || word[0] == '#';
}

// Whether this is an image's first line, which has nine numbers and a name, and
// not its second, which has numbers in threes. A name may have spaces in it.
bool StartsImage(std::string_view line) {
  constexpr int kNumbersBeforeName = 9;
  for (int i = 0; i < kNumbersBeforeName; ++i) TakeWord(line);
  const std::size_t num_words = CountWords(line);
  while (!line.empty() && IsSpace(line.back())) line.remove_suffix(1);
  const std::string_view last = line.substr(line.find_last_of(" \t") + 1);
  return num_words == 1 || (num_words > 1 && !ParseNumber<double>(last));
}

}  // namespace

RecordReader::RecordReader(std::string path, bool is_binary)
    : path_(std::move(path)),
      is_binary_(is_binary),
      contents_(ReadWholeFile(path_)),
      rest_(is_binary ? contents_ : WithoutByteOrderMark(contents_)) {
  if (is_binary_)
    num_records_left_ = Read<std::uint64_t>("the number of records");
}

bool RecordReader::NextRecord() {
  if (is_binary_) {
    if (num_records_left_ == 0 && !rest_.empty())
      Fail("the file goes on after its last record");
    return num_records_left_-- > 0;
  }
  CheckLineIsRead();
  while (!rest_.empty()) {
    line_ = TakeLine();
    if (!IsBlankOrComment(line_)) return true;
  }
  return false;
}

void RecordReader::NextLineOfRecord() {
  if (is_binary_) return;
  CheckLineIsRead();
  // An empty list's line may be missing, and blank lines may precede any list.
  const auto position = std::pair(rest_, line_number_);
  if (NextRecord() && !StartsImage(line_)) return;
  std::tie(rest_, line_number_) = position;
  line_ = {};
}

std::size_t RecordReader::ReadListSize(int words_per_item, int bytes_per_item,
                                       const char* what) {
  // A last item that is incomplete counts, so that reading it fails.
  if (!is_binary_) return internal::CeilDiv(CountWords(line_), words_per_item);
  const auto size = Read<std::uint64_t>(what);
  if (size > rest_.size() / bytes_per_item) {
    Fail("the file is truncated: " + std::string(what) + " is " +
         std::to_string(size) + ", but " + std::to_string(rest_.size()) +
         " bytes are left");
  }
  return size;
}

std::string RecordReader::ReadName() {
  if (is_binary_) {
    const std::size_t length = std::min(rest_.find('\0'), rest_.size());
    return TakeBytes(length + 1, "the end of a name");
  }
  const std::string_view first = TakeWord(line_);
  if (first.empty()) Fail(Unexpected("a name", first));
  const char* end = first.end();
  for (auto word = first; !word.empty(); word = TakeWord(line_))
    end = word.end();
  return {first.begin(), end};
}

int RecordReader::ReadEnum(const std::vector<NamedValue>& known,
                           const char* what) {
  const std::string word = is_binary_ ? std::to_string(Read<std::int32_t>(what))
                                      : std::string(TakeWord(line_));
  std::string names;
  for (std::size_t i = 0; i < known.size(); ++i) {
    if (is_binary_ ? word == std::to_string(known[i].number)
                   : strcasecmp(word.c_str(), known[i].name) == 0)
      return static_cast<int>(i);
    names += (i == 0 ? "" : ", ") + std::string(known[i].name);
  }
  Fail(Unexpected(std::string(what) + " (" + names + ")", word));
}

void RecordReader::Fail(const std::string& cause) const {
  const std::string place =
      is_binary_ ? " at byte " + std::to_string(contents_.size() - rest_.size())
                 : std::to_string(line_number_);
  throw std::runtime_error(path_ + ":" + place + ": " + cause);
}

const char* RecordReader::TakeBytes(std::size_t size, const char* what) {
  if (size > rest_.size())
    Fail("the file is truncated before " + std::string(what));
  const char* bytes = rest_.data();
  rest_.remove_prefix(size);
  return bytes;
}

void RecordReader::CheckLineIsRead() {
  const std::string_view word = TakeWord(line_);
  if (!word.empty()) Fail(Unexpected("the end of the line", word));
}

std::string_view RecordReader::TakeLine() {
  const auto end = std::find_if(rest_.begin(), rest_.end(),
                                [](char c) { return c == '\n' || c == '\r'; });
  const std::string_view line = rest_.substr(0, end - rest_.begin());
  rest_.remove_prefix(line.size());
  for (const char line_end : {'\r', '\n'})
    if (!rest_.empty() && rest_[0] == line_end) rest_.remove_prefix(1);
  ++line_number_;
  return line;
}

RecordWriter::RecordWriter(const std::string& path, bool is_binary,
                           const char* columns, std::uint64_t num_records)
    : file_(path), is_binary_(is_binary) {
  if (!is_binary_) buffer_ = "# " + std::string(columns);
  WriteListSize(num_records);
  EndLine();
}

void RecordWriter::WriteListSize(std::uint64_t size) {
  if (is_binary_) Write(size);
}

void RecordWriter::WriteName(const std::string& name) {
  buffer_ += name + (is_binary_ ? '\0' : ' ');
}

void RecordWriter::WriteEnum(const NamedValue& value) {
  if (is_binary_) {
    Write(value.number);
  } else {
    WriteName(value.name);
  }
}

void RecordWriter::EndLine() {
  if (!is_binary_) {
    if (!buffer_.empty() && buffer_.back() == ' ') buffer_.pop_back();
    buffer_ += '\n';
  }
  file_.Write(buffer_);
  buffer_.clear();
}

}  // namespace ceres_gpu::examples
