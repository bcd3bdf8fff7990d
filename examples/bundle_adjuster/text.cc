#include "bundle_adjuster/text.h"

namespace ceres_gpu::examples {

std::size_t CountWords(std::string_view text) {
  if (text.empty()) return 0;
  std::size_t count = !IsSpace(text[0]);
  for (std::size_t i = 1; i < text.size(); ++i) {
    const bool follows_space = IsSpace(text[i - 1]);
    const bool is_letter = !IsSpace(text[i]);
    count += follows_space & is_letter;
  }
  return count;
}

}  // namespace ceres_gpu::examples
