#include "bundle_adjuster/text.h"

#include <algorithm>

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

std::string_view WithoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.substr(0, kMark.size()) == kMark ? kMark.size() : 0);
}

std::string Unexpected(std::string_view what, std::string_view word) {
  constexpr std::size_t kMaxShown = 32;
  const auto is_unprintable = [](char c) { return c < ' ' || c > '~'; };
  std::string shown(word.substr(0, kMaxShown));
  std::string hint;
  if (std::any_of(shown.begin(), shown.end(), is_unprintable)) {
    hint = " (not plain ASCII: is the file binary, or saved as UTF-16?)";
  } else if (shown.find_first_of(",;") != std::string::npos) {
    hint = " (values are separated by spaces, and have a decimal point)";
  }
  std::replace_if(shown.begin(), shown.end(), is_unprintable, '?');
  if (word.size() > kMaxShown) shown += "...";
  return "expected " + std::string(what) + ", found " +
         (word.empty() ? "the end of the line" : "'" + shown + "'") + hint;
}

}  // namespace ceres_gpu::examples
