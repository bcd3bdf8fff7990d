#include "common/output_files.h"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

namespace ceres_gpu::examples {

namespace fs = std::filesystem;

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)), file_(nullptr, std::fclose) {
  struct stat existing;
  const bool exists = stat(path_.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {
    file_.reset(std::fopen(path_.c_str(), "wb"));
    Check(file_ != nullptr);
    return;
  }
  // Renaming would replace a write-protected file.
  Check(access(path_.c_str(), W_OK) == 0 || errno == ENOENT);
  // fs::canonical would not follow a link to a file that is yet to be made.
  fs::path target = path_;
  while (fs::is_symlink(target))
    target = target.parent_path() / fs::read_symlink(target);
  destination_ = target;
  temporary_ = target.replace_filename(".ceres_gpu-" +
                                       std::to_string(std::random_device()()));
  InterruptGuard::RemoveAtSecondSignal(temporary_);
  file_.reset(std::fopen(temporary_.c_str(), "wbx"));
  Check(file_ != nullptr);
  if (exists) fchmod(fileno(file_.get()), existing.st_mode & ACCESSPERMS);
}

OutputFile::~OutputFile() {
  if (!temporary_.empty()) unlink(temporary_.c_str());
}

void OutputFile::Write(std::string_view bytes) {
  Check(bytes.empty() ||
        std::fwrite(bytes.data(), bytes.size(), 1, file_.get()) == 1);
}

void OutputFile::Close() {
  if (file_ == nullptr) return;
  Check(std::fflush(file_.get()) == 0);
  Check(temporary_.empty() || fsync(fileno(file_.get())) == 0);
  Check(std::fclose(file_.release()) == 0);
}

void OutputFile::Commit() {
  Close();
  if (temporary_.empty()) return;
  Check(std::rename(temporary_.c_str(), destination_.c_str()) == 0);
  temporary_.clear();
}

void OutputFile::Check(bool succeeded) const {
  if (!succeeded) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot write " + path_);
  }
}

void WriteFileAtomically(const std::string& path, std::string_view contents) {
  OutputFile file(path);
  file.Write(contents);
  file.Commit();
}

void CheckWritable(const std::string& path) {
  // Opening and closing a pipe would end its reader's input.
  std::error_code ignored;
  if (!path.empty() && !fs::is_fifo(path, ignored)) OutputFile trial(path);
}

bool Overwrites(const std::string& output, const std::string& other) {
  std::error_code error;
  if (output.empty() || other.empty() || fs::is_other(output, error))
    return false;
  const fs::path target = fs::weakly_canonical(fs::absolute(output), error);
  return !error && target == fs::weakly_canonical(fs::absolute(other), error);
}

}  // namespace ceres_gpu::examples
