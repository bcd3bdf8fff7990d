// The fields of text files and flags: numbers in any locale, and what to say
// about a field that is wrong.

#ifndef CERES_GPU_INTERNAL_PLATFORM_TEXT_FIELDS_H_
#define CERES_GPU_INTERNAL_PLATFORM_TEXT_FIELDS_H_

#include <algorithm>
#include <charconv>
#include <cmath>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace ceres_gpu::internal {

inline std::string_view WithoutByteOrderMark(std::string_view text) {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  return text.substr(text.substr(0, kMark.size()) == kMark ? kMark.size() : 0);
}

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
inline std::string Unexpected(std::string_view what, std::string_view word) {
  constexpr std::size_t kMaxShown = 32;
  const auto is_unprintable = [](char c) { return c < ' ' || c > '~'; };
  std::string shown(word.substr(0, kMaxShown));
  std::string hint;
  if (std::any_of(shown.begin(), shown.end(), is_unprintable)) {
    hint = " (not plain ASCII: a typeset sign, binary data or UTF-16?)";
  } else if (shown.find_first_of(",;") != std::string::npos) {
    hint = " (values are separated by spaces, and have a decimal point)";
  }
  std::replace_if(shown.begin(), shown.end(), is_unprintable, '?');
  if (word.size() > kMaxShown) shown += "...";
  return "expected " + std::string(what) + ", found " +
         (word.empty() ? "the end of the line" : "'" + shown + "'") + hint;
}

}  // namespace ceres_gpu::internal

#endif  // CERES_GPU_INTERNAL_PLATFORM_TEXT_FIELDS_H_
