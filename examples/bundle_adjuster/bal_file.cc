#include "bundle_adjuster/bal_file.h"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "bundle_adjuster/text.h"
#include "bundle_adjuster/text_file.h"
#include "platform/parallel_for.h"

namespace ceres_gpu::examples {
namespace {

// A file passes through one buffer, which threads parse in pieces.
constexpr int kBufferBytes = 16 << 20;
constexpr std::size_t kPieceBytes = 128 << 10;
constexpr std::int64_t kValuesPerObservation = 4;

// What a word means follows from the number of words before it alone. So each
// piece first counts its words, and then parses them straight into the scene.
class BalParser {
 public:
  BalParser(std::string path, int num_threads)
      : path_(std::move(path)), num_threads_(num_threads) {}

  // Takes the file's next part, which must not end inside a word.
  void Parse(std::string_view text) {
    ParseHeader(text);
    // Until the header is whole, its counts are unchecked and may overflow.
    if (num_header_values_ < 3) return;
    std::vector<Piece> pieces = SplitIntoPieces(text);
    ForEach(pieces, [](Piece& piece) {
      piece.num_values = CountWords(piece.text);
      piece.num_lines = CountLines(piece.text);
    });
    for (Piece& piece : pieces) {
      piece.first_value = num_values_;
      num_values_ += piece.num_values;
    }
    GrowScene();
    ForEach(pieces, [this](Piece& piece) { ParsePiece(piece); });
    for (const Piece& piece : pieces) {
      if (!piece.error.empty()) {
        line_ += CountLines(piece.text.substr(0, piece.error_offset));
        Fail(piece.error);
      }
      line_ += piece.num_lines;
    }
  }

  int Percentage() const {
    return num_values_ == 0
               ? 0
               : static_cast<int>(100 * num_values_ / values_end());
  }

  BalScene Finish() {
    if (num_header_values_ < 3) {
      Fail(
          "the file ends before the numbers of cameras, points and "
          "observations");
    }
    if (num_values_ < values_end()) {
      Fail("the file ends before " + Describe(num_values_) +
           ", but its header promises " + size_.ToString());
    }
    return std::move(scene_);
  }

 private:
  struct Piece {
    std::string_view text;
    std::int64_t num_values = 0;
    std::int64_t num_lines = 0;
    std::int64_t first_value = 0;
    std::string error = {};
    std::size_t error_offset = 0;
  };

  static std::int64_t CountLines(std::string_view text) {
    return std::count(text.begin(), text.end(), '\n');
  }

  static std::vector<Piece> SplitIntoPieces(std::string_view text) {
    std::vector<Piece> pieces;
    while (!text.empty()) {
      std::size_t size = std::min(kPieceBytes, text.size());
      while (size < text.size() && !IsSpace(text[size])) ++size;
      pieces.push_back({text.substr(0, size)});
      text.remove_prefix(size);
    }
    return pieces;
  }

  template <class Body>
  void ForEach(std::vector<Piece>& pieces, const Body& body) const {
    internal::ParallelFor(num_threads_, pieces.size(),
                          [&](std::int64_t i, int) { body(pieces[i]); });
  }

  [[noreturn]] void Fail(const std::string& cause) const {
    throw std::runtime_error(path_ + ":" + std::to_string(line_) + ": " +
                             cause);
  }

  // Where each section starts and ends, counted in values after the header.
  std::int64_t cameras_begin() const {
    return kValuesPerObservation * size_.num_observations;
  }
  std::int64_t points_begin() const {
    return cameras_begin() + BalScene::kCameraSize * size_.num_cameras;
  }
  std::int64_t values_end() const {
    return points_begin() + 3 * size_.num_points;
  }

  // Removes from `text` what belongs to the header.
  void ParseHeader(std::string_view& text) {
    const std::pair<const char*, std::int64_t*> fields[] = {
        {"cameras", &size_.num_cameras},
        {"points", &size_.num_points},
        {"observations", &size_.num_observations}};
    while (num_header_values_ < 3) {
      const std::string_view before = text;
      const std::string_view word = TakeWord(text);
      line_ += CountLines(before.substr(0, before.size() - text.size()));
      if (word.empty()) return;
      const auto& [name, count] = fields[num_header_values_++];
      *count = ParseNumber<std::int64_t>(word).value_or(0);
      if (*count < 1) {
        Fail("not a BAL file: " +
             Unexpected(std::string("a positive number of ") + name, word));
      }
      if (num_header_values_ == 3) ReserveScene();
    }
  }

  void ReserveScene() {
    if (const std::string reason = size_.WhyTooLarge(); !reason.empty())
      Fail("the header's " + reason);
    // A value takes two bytes or more. A shorter file is compressed, and then
    // the scene grows as it is read; or its header is wrong.
    std::error_code error;
    const std::uintmax_t bytes = std::filesystem::file_size(path_, error);
    if (error || static_cast<std::int64_t>(bytes) < 2 * values_end()) return;
    scene_.camera_indices.reserve(size_.num_observations);
    scene_.point_indices.reserve(size_.num_observations);
    scene_.pixels.reserve(size_.num_observations);
    scene_.points.reserve(3 * size_.num_points);
  }

  // Makes room for the values counted so far.
  void GrowScene() {
    const auto seen = [this](std::int64_t begin, std::int64_t end) {
      return std::clamp(num_values_, begin, end) - begin;
    };
    const std::int64_t num_observations =
        internal::CeilDiv(seen(0, cameras_begin()), kValuesPerObservation);
    scene_.camera_indices.resize(num_observations);
    scene_.point_indices.resize(num_observations);
    scene_.pixels.resize(num_observations);
    scene_.cameras.resize(seen(cameras_begin(), points_begin()));
    scene_.points.resize(seen(points_begin(), values_end()));
  }

  void ParsePiece(Piece& piece) {
    std::string_view rest = piece.text;
    for (std::int64_t i = 0; i < piece.num_values; ++i) {
      const std::string_view word = TakeWord(rest);
      if (!Store(piece.first_value + i, word)) {
        piece.error = Unexpected(Describe(piece.first_value + i), word);
        piece.error_offset = word.data() - piece.text.data();
        return;
      }
    }
  }

  bool Store(std::int64_t position, std::string_view word) {
    const auto store_index = [word](std::int64_t count, std::int32_t& index) {
      index = ParseNumber<std::int32_t>(word).value_or(-1);
      return index >= 0 && index < count;
    };
    const auto store_number = [word](double& value) {
      const std::optional<double> number = ParseNumber<double>(word);
      value = number.value_or(0);
      return number.has_value();
    };
    if (position >= values_end()) return false;
    if (position >= points_begin())
      return store_number(scene_.points[position - points_begin()]);
    if (position >= cameras_begin())
      return store_number(scene_.cameras[position - cameras_begin()]);
    const std::int64_t i = position / kValuesPerObservation;
    switch (position % kValuesPerObservation) {
      case 0:
        return store_index(size_.num_cameras, scene_.camera_indices[i]);
      case 1:
        return store_index(size_.num_points, scene_.point_indices[i]);
      case 2:
        return store_number(scene_.pixels[i].x);
      default:
        return store_number(scene_.pixels[i].y);
    }
  }

  // What must stand at this position.
  std::string Describe(std::int64_t position) const {
    using std::to_string;
    if (position >= values_end())
      return "the end of the file after the header's " + size_.ToString();
    if (position >= points_begin()) {
      return "a finite coordinate of point " +
             to_string((position - points_begin()) / 3);
    }
    if (position >= cameras_begin()) {
      return "a finite value of camera " +
             to_string((position - cameras_begin()) / BalScene::kCameraSize);
    }
    const std::string fields[] = {
        "a camera index (0 to " + to_string(size_.num_cameras - 1) + ")",
        "a point index (0 to " + to_string(size_.num_points - 1) + ")",
        "a finite x", "a finite y"};
    return fields[position % kValuesPerObservation] + " of observation " +
           to_string(position / kValuesPerObservation);
  }

  std::string path_;
  int num_threads_;
  std::int64_t line_ = 1;
  int num_header_values_ = 0;
  std::int64_t num_values_ = 0;
  SceneSize size_;
  BalScene scene_;
};

}  // namespace

BalScene ReadBalFile(const std::string& path, int num_threads,
                     const std::function<void(int)>& on_progress) {
  const auto reader = TextFileReader::Open(path);
  BalParser parser(path, num_threads);
  const std::unique_ptr<char[]> buffer(new char[kBufferBytes]);
  int size = reader->Read(buffer.get(), kBufferBytes);
  std::string_view text =
      WithoutByteOrderMark({buffer.get(), static_cast<std::size_t>(size)});
  while (size == kBufferBytes) {
    // The last word may go on, so it moves to the next round. One that fills
    // the buffer is no number, which the parser will say.
    const auto last_space = std::find_if(text.rbegin(), text.rend(), IsSpace);
    const int carried =
        last_space == text.rend() ? 0 : last_space - text.rbegin();
    parser.Parse(text.substr(0, text.size() - carried));
    if (on_progress) on_progress(parser.Percentage());
    std::copy(text.end() - carried, text.end(), buffer.get());
    size = carried + reader->Read(&buffer[carried], kBufferBytes - carried);
    text = {buffer.get(), static_cast<std::size_t>(size)};
  }
  // Without the last line's end, so that an error names a line that exists.
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  parser.Parse(text);
  return parser.Finish();
}

void WriteBalFile(const BalScene& scene, const std::string& path,
                  int num_threads) {
  TextFileWriter writer(path, num_threads);
  std::string header;
  AppendNumber(scene.num_cameras(), ' ', header);
  AppendNumber(scene.num_points(), ' ', header);
  AppendNumber(scene.num_observations(), '\n', header);
  writer.Write(header);
  writer.WriteEach(scene.num_observations(),
                   [&](std::int64_t i, std::string& text) {
                     AppendNumber(scene.camera_indices[i], ' ', text);
                     AppendNumber(scene.point_indices[i], ' ', text);
                     AppendNumber(scene.pixels[i].x, ' ', text);
                     AppendNumber(scene.pixels[i].y, '\n', text);
                   });
  for (const std::vector<double>* values : {&scene.cameras, &scene.points}) {
    writer.WriteEach(values->size(), [&](std::int64_t i, std::string& text) {
      AppendNumber((*values)[i], '\n', text);
    });
  }
  writer.Commit();
}

}  // namespace ceres_gpu::examples
