// printf into a string.

#ifndef CERES_GPU_INTERNAL_PLATFORM_FORMAT_H_
#define CERES_GPU_INTERNAL_PLATFORM_FORMAT_H_

#include <cstdarg>
#include <cstdio>
#include <string>

namespace ceres_gpu::internal {

__attribute__((format(printf, 1, 2))) inline std::string Format(
    const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  std::string text(std::vsnprintf(nullptr, 0, format, arguments), '\0');
  va_end(arguments);
  va_start(arguments, format);
  std::vsnprintf(text.data(), text.size() + 1, format, arguments);
  va_end(arguments);
  return text;
}

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PLATFORM_FORMAT_H_
