// Markup that cannot be mixed up with text: a string becomes Html only by being
// escaped, so nothing from a file of results can act as markup.

#ifndef CERES_GPU_INTERNAL_DEVICE_BENCH_HTML_H_
#define CERES_GPU_INTERNAL_DEVICE_BENCH_HTML_H_

#include <initializer_list>
#include <string>
#include <utility>

namespace ceres_gpu::device_bench {

class Html {
 public:
  using Attributes = std::initializer_list<std::pair<const char*, std::string>>;

  Html() = default;
  // Implicit, so that text serves wherever markup is expected.
  Html(const char* text) : Html(std::string(text)) {}
  Html(const std::string& text) : markup_(Escape(text)) {}

  // <name attributes>content</name>
  Html(const char* name, Attributes attributes, const Html& content = {})
      : markup_(std::string("<") + name) {
    for (const auto& [attribute, value] : attributes)
      markup_ += std::string(" ") + attribute + "=\"" + Escape(value) + '"';
    markup_ += '>' + content.markup_ + "</" + name + '>';
  }

  // For markup that is part of this program.
  static Html Verbatim(const char* markup) {
    Html html;
    html.markup_ = markup;
    return html;
  }

  Html& operator+=(const Html& more) {
    markup_ += more.markup_;
    return *this;
  }
  friend Html operator+(Html first, const Html& second) {
    first += second;
    return first;
  }

  const std::string& markup() const { return markup_; }

 private:
  static std::string Escape(const std::string& text) {
    std::string escaped;
    for (const char c : text) {
      if (c == '<' || c == '>' || c == '&' || c == '"') {
        escaped += "&#" + std::to_string(c) + ';';
      } else {
        escaped += c;
      }
    }
    return escaped;
  }

  std::string markup_;
};

}  // namespace ceres_gpu::device_bench

#endif  // CERES_GPU_INTERNAL_DEVICE_BENCH_HTML_H_
