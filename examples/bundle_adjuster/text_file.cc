#include "bundle_adjuster/text_file.h"

#include <bzlib.h>
#include <strings.h>
#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <stdexcept>
#include <system_error>
#include <vector>

#include "platform/parallel_for.h"

namespace ceres_gpu::examples {
namespace {

constexpr int kCompressedBufferBytes = 1 << 16;

bool HasExtension(const std::string& path, const char* extension) {
  return strcasecmp(std::filesystem::path(path).extension().c_str(),
                    extension) == 0;
}

[[noreturn]] void ThrowCannotRead(const std::string& path) {
  throw std::system_error(errno, std::generic_category(),
                          "cannot read " + path);
}

[[noreturn]] void ThrowCorrupt(const std::string& path, bool is_truncated) {
  throw std::runtime_error(path + ": the compressed data is " +
                           (is_truncated ? "truncated" : "corrupt"));
}

// zlib reads a plain file as it is.
class GzipReader final : public TextFileReader {
 public:
  explicit GzipReader(const std::string& path)
      : path_(path), file_(gzopen(path.c_str(), "rb"), gzclose) {
    if (file_ == nullptr) ThrowCannotRead(path_);
    gzbuffer(file_.get(), kCompressedBufferBytes);
  }

  int Read(char* buffer, int size) override {
    const int count = gzread(file_.get(), buffer, size);
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) ThrowCannotRead(path_);
    if (status != Z_OK) ThrowCorrupt(path_, status == Z_BUF_ERROR);
    return count;
  }

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

class Bzip2Reader final : public TextFileReader {
 public:
  explicit Bzip2Reader(const std::string& path)
      : path_(path), file_(std::fopen(path.c_str(), "rb"), std::fclose) {
    if (file_ == nullptr) ThrowCannotRead(path_);
  }
  ~Bzip2Reader() override { BZ2_bzDecompressEnd(&stream_); }

  int Read(char* buffer, int size) override {
    stream_.next_out = buffer;
    stream_.avail_out = size;
    while (stream_.avail_out > 0) {
      const bool is_between_streams = stream_.state == nullptr;
      if (stream_.avail_in == 0) {
        stream_.next_in = input_.data();
        stream_.avail_in =
            std::fread(input_.data(), 1, input_.size(), file_.get());
        if (std::ferror(file_.get())) ThrowCannotRead(path_);
        if (stream_.avail_in == 0 && is_between_streams) break;
        if (stream_.avail_in == 0) ThrowCorrupt(path_, /*is_truncated=*/true);
      }
      if (is_between_streams && BZ2_bzDecompressInit(&stream_, 0, 0) != BZ_OK)
        throw std::bad_alloc();
      const int status = BZ2_bzDecompress(&stream_);
      if (status == BZ_STREAM_END) {
        BZ2_bzDecompressEnd(&stream_);
      } else if (status == BZ_DATA_ERROR_MAGIC) {
        throw std::runtime_error(path_ +
                                 ": the name says bzip2, but the data is not");
      } else if (status != BZ_OK) {
        ThrowCorrupt(path_, /*is_truncated=*/false);
      }
    }
    return size - static_cast<int>(stream_.avail_out);
  }

 private:
  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::vector<char> input_ = std::vector<char>(kCompressedBufferBytes);
  bz_stream stream_ = {};
};

std::string Uncompressed(std::string text) { return text; }

std::string CompressGzip(std::string text) {
  constexpr int kWindowBitsForGzip = MAX_WBITS + 16;
  z_stream stream = {};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                   kWindowBitsForGzip, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    throw std::bad_alloc();
  std::string packed(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(text.data());
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_FINISH);  // Cannot fail with room for deflateBound.
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  return packed;
}

std::string CompressBzip2(std::string text) {
  constexpr int kLargestBlocks = 9;
  // The bound that the bzip2 manual gives.
  unsigned size = text.size() + text.size() / 100 + 601;
  std::string packed(size, '\0');
  if (BZ2_bzBuffToBuffCompress(packed.data(), &size, text.data(), text.size(),
                               kLargestBlocks, 0, 0) != BZ_OK)
    throw std::bad_alloc();
  packed.resize(size);
  return packed;
}

}  // namespace

std::unique_ptr<TextFileReader> TextFileReader::Open(const std::string& path) {
  if (HasExtension(path, ".bz2")) return std::make_unique<Bzip2Reader>(path);
  return std::make_unique<GzipReader>(path);
}

TextFileWriter::TextFileWriter(const std::string& path, int num_threads)
    : file_(path),
      compress_(HasExtension(path, ".bz2")  ? CompressBzip2
                : HasExtension(path, ".gz") ? CompressGzip
                                            : Uncompressed),
      num_threads_(num_threads) {}

void TextFileWriter::Write(const std::string& text) {
  file_.Write(compress_(text));
}

void TextFileWriter::WriteEach(
    std::int64_t count,
    const std::function<void(std::int64_t, std::string&)>& format) {
  // A piece of short lines about fills one block of bzip2.
  constexpr std::int64_t kItemsPerPiece = 1 << 14;
  const std::int64_t items_per_round = kItemsPerPiece * num_threads_;
  for (std::int64_t first = 0; first < count; first += items_per_round) {
    std::vector<std::string> pieces(num_threads_);
    internal::ParallelForRanges(
        num_threads_, std::min(items_per_round, count - first), kItemsPerPiece,
        [&](std::int64_t begin, std::int64_t end) {
          std::string text;
          for (std::int64_t i = begin; i < end; ++i) format(first + i, text);
          pieces[begin / kItemsPerPiece] = compress_(std::move(text));
        });
    for (const std::string& piece : pieces) file_.Write(piece);
  }
}

}  // namespace ceres_gpu::examples
