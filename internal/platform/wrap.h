// Paragraphs for a terminal.

#ifndef CERES_GPU_INTERNAL_PLATFORM_WRAP_H_
#define CERES_GPU_INTERNAL_PLATFORM_WRAP_H_

#include <sstream>
#include <string>

namespace ceres_gpu::internal {

// Lines of at most 80 columns. The first starts with `lead` and a blank, and
// the others are indented as far.
inline std::string Wrap(const std::string& lead, const std::string& paragraph) {
  constexpr std::size_t kWidth = 80;
  std::string text;
  std::string line = lead;
  std::istringstream words(paragraph);
  for (std::string word; words >> word; line += ' ' + word) {
    if (line.size() + 1 + word.size() <= kWidth) continue;
    text += line + '\n';
    line.assign(lead.size(), ' ');
  }
  return text + line + '\n';
}

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PLATFORM_WRAP_H_
