// Words and numbers in text files, whatever the locale.

#ifndef CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_TEXT_H_
#define CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_TEXT_H_

#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace ceres_gpu::examples {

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

std::string_view WithoutByteOrderMark(std::string_view text);

// The finite T that the whole word spells. A whole number may also be written
// as 12.0 or 1.2e+01, as programs that save everything as floats do.
template <class T>
std::optional<T> ParseNumber(std::string_view word) {
  if (word.size() > 1 && word[0] == '+' && word[1] != '-')
    word.remove_prefix(1);
  T value{};
  const char* const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  const bool parsed = error == std::errc() && stop == end;
  if constexpr (std::is_integral_v<T>) {
    if (parsed) return value;
    constexpr double kLargestExact = 0x1p53;
    const std::optional<double> real = ParseNumber<double>(word);
    if (real && *real == std::floor(*real) && std::abs(*real) < kLargestExact &&
        *real >= static_cast<double>(std::numeric_limits<T>::min()) &&
        *real <= static_cast<double>(std::numeric_limits<T>::max()))
      return static_cast<T>(*real);
  } else if (parsed && std::isfinite(value)) {
    return value;
  }
  return std::nullopt;
}

// Appends the shortest text that reads back as `value`, and then `separator`.
template <class T>
void AppendNumber(T value, char separator, std::string& text) {
  char digits[32];
  text.append(digits,
              std::to_chars(digits, digits + sizeof(digits), value).ptr);
  text += separator;
}

// "expected <what>, found '<word>'", short and safe to print, with a hint if
// the word shows how the file was saved wrongly.
std::string Unexpected(std::string_view what, std::string_view word);

}  // namespace ceres_gpu::examples

#endif  // CERES_GPU_EXAMPLES_BUNDLE_ADJUSTER_TEXT_H_
