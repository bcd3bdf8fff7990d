// Seeded damage to a file's bytes, for tests of readers.

#ifndef CERES_GPU_TESTS_SUPPORT_DAMAGE_H_
#define CERES_GPU_TESTS_SUPPORT_DAMAGE_H_

#include <iterator>
#include <random>
#include <string>

namespace ceres_gpu::test {

// Makes one to three edits: a byte changes, a stretch goes or stands twice, or
// a troublesome word comes in.
inline std::string Damaged(std::string bytes, std::mt19937& random) {
  constexpr const char* kWords[] = {"0",   "1",    "-",     " ",
                                    "\n",  "\r",   ",",     "#",
                                    "\"",  "e300", "e-320", "4294967296",
                                    "nan", "-1 ",  "99999", "\xFF\xFF\xFF\x7F"};
  for (int edits = 1 + random() % 3; edits > 0 && !bytes.empty(); --edits) {
    const std::size_t at = random() % bytes.size();
    const std::size_t length = random() % 8;
    switch (random() % 4) {
      case 0:
        bytes[at] = static_cast<char>(random());
        break;
      case 1:
        bytes.erase(at, length);
        break;
      case 2:
        bytes.insert(at, bytes.substr(at, length));
        break;
      default:
        bytes.replace(at, length % 2, kWords[random() % std::size(kWords)]);
    }
  }
  return bytes;
}

}  // namespace ceres_gpu::test

#endif  // CERES_GPU_TESTS_SUPPORT_DAMAGE_H_
