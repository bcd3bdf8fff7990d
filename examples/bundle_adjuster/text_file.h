// Large text files, which are compressed if their name ends in .gz or .bz2.
// Errors throw std::runtime_error, which names the file.

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_TEXT_FILE_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_TEXT_FILE_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "common/output_files.h"

namespace ceres_gpu::examples {

class TextFileReader {
 public:
  static std::unique_ptr<TextFileReader> Open(const std::string& path);

  virtual ~TextFileReader() = default;

  // Returns how many bytes it read: fewer than `size` only at the end.
  virtual int Read(char* buffer, int size) = 0;
};

// Formats and compresses in parallel, and writes as OutputFile does.
class TextFileWriter {
 public:
  TextFileWriter(const std::string& path, int num_threads);

  void Write(const std::string& text);
  // Writes what format(i, text) appends to `text`, for i = 0 to count - 1.
  void WriteEach(std::int64_t count,
                 const std::function<void(std::int64_t, std::string&)>& format);
  void Commit() { file_.Commit(); }

 private:
  OutputFile file_;
  // Both formats allow one compressed stream after another.
  std::string (*compress_)(std::string text);
  int num_threads_;
};

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_TEXT_FILE_H_
