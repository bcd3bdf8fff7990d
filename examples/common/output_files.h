// Output files that appear whole or not at all.

#ifndef CERES_GPU_EXAMPLES_COMMON_OUTPUT_FILES_H_
#define CERES_GPU_EXAMPLES_COMMON_OUTPUT_FILES_H_

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "common/interrupt.h"

namespace ceres_gpu::examples {

// Writes to a temporary file beside `path`, which Commit renames to `path`.
// After an error, or without Commit, `path` is as it was and nothing is left
// behind; Ctrl-C waits until then. A link is followed, and a device or pipe is
// written directly. Errors throw std::system_error, which names the file.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  ~OutputFile();

  void Write(std::string_view bytes);

  // Gets everything onto the disk. To replace several files together, close
  // them all before the first Commit.
  void Close();
  void Commit();

 private:
  void Check(bool succeeded) const;

  InterruptGuard interrupt_guard_;
  std::string path_;
  std::string destination_;
  std::string temporary_;  // Empty when there is nothing to rename.
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

void WriteFileAtomically(const std::string& path, std::string_view contents);

// Throws now if `path` could not be written later, so that no work is lost. An
// empty path, the default of an output flag, passes.
void CheckWritable(const std::string& path);

// Whether writing to `output` would replace `other`, or what goes there. Empty
// paths, devices and pipes never do.
bool Overwrites(const std::string& output, const std::string& other);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_COMMON_OUTPUT_FILES_H_
