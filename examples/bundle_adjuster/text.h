// Text whose fields are separated by white space.

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_TEXT_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_TEXT_H_

#include <string_view>

#include "platform/text_fields.h"

namespace ceres_gpu::examples {

using internal::AppendNumber;
using internal::ParseNumber;
using internal::Unexpected;
using internal::WithoutByteOrderMark;

inline bool IsSpace(char c) {
  return (c == ' ') | (static_cast<unsigned char>(c - '\t') <= '\r' - '\t');
}

// Removes the first word from `text` and returns it; empty if there is none.
inline std::string_view TakeWord(std::string_view& text) {
  std::size_t begin = 0;
  while (begin < text.size() && IsSpace(text[begin])) ++begin;
  std::size_t end = begin;
  while (end < text.size() && !IsSpace(text[end])) ++end;
  const std::string_view word = text.substr(begin, end - begin);
  text.remove_prefix(end);
  return word;
}

std::size_t CountWords(std::string_view text);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_TEXT_H_
