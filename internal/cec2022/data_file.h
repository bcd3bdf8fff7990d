// Opening the suite's input files, and saying what is wrong with them.

#ifndef CERES_GPU_INTERNAL_CEC2022_DATA_FILE_H_
#define CERES_GPU_INTERNAL_CEC2022_DATA_FILE_H_

#include <cerrno>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <string>

namespace ceres_gpu::cec2022 {

[[noreturn]] inline void Reject(const std::string& place,
                                const std::string& cause) {
  throw std::invalid_argument(place + ": " + cause + ".");
}

inline std::ifstream OpenDataFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  // A folder opens, but cannot be read.
  if (file) file.peek();
  if (file.fail()) {
    Reject(path, std::string("cannot read the file: ") + std::strerror(errno));
  }
  file.clear();
  return file;
}

}  // namespace ceres_gpu::cec2022

#endif  // CERES_GPU_INTERNAL_CEC2022_DATA_FILE_H_
