#include "platform/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <fstream>
#include <new>
#include <string>

#include "platform/format.h"

namespace ceres_gpu::internal {
namespace {

constexpr std::int64_t kCacheLineBytes = 64;
constexpr std::int64_t kHugePageBytes = 2 << 20;

// In all large arrays. Linux lends more than it has, and later kills the
// process.
std::atomic<std::int64_t> large_bytes = 0;

class AlignedHostMemory final : public Memory {
 public:
  // Large arrays ask for huge pages: touching them first costs far fewer
  // faults, and gathering from them far fewer TLB misses.
  void* Allocate(std::int64_t bytes) override {
    const bool is_large = bytes >= kHugePageBytes;
    const std::int64_t alignment = is_large ? kHugePageBytes : kCacheLineBytes;
    void* pointer = nullptr;
    if (!HostHasRoomFor(bytes) ||
        posix_memalign(&pointer, alignment, bytes) != 0)
      throw OutOfHostMemory(large_bytes + bytes);
    if (is_large) {
      large_bytes += bytes;
      madvise(pointer, bytes / kHugePageBytes * kHugePageBytes, MADV_HUGEPAGE);
    }
    return pointer;
  }

  void Free(void* pointer, std::int64_t bytes) noexcept override {
    if (bytes >= kHugePageBytes) large_bytes -= bytes;
    std::free(pointer);
  }
};

// The least of `bytes` and the limits of this process's control groups.
std::int64_t WithinControlGroups(std::int64_t bytes) {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const bool is_unified = line.rfind("0::", 0) == 0;
    if (!is_unified && line.find(":memory:") == std::string::npos) continue;
    for (std::string path = line.substr(line.rfind(':') + 1) + "/";
         path.find('/') != std::string::npos;) {
      path.erase(path.rfind('/'));
      std::int64_t limit = 0;
      std::ifstream(is_unified ? "/sys/fs/cgroup" + path + "/memory.max"
                               : "/sys/fs/cgroup/memory" + path +
                                     "/memory.limit_in_bytes") >>
          limit;
      if (limit > 0) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

std::int64_t MachineBytes() {
  static const std::int64_t bytes =
      WithinControlGroups(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return bytes;
}

std::int64_t AddressSpaceBytes() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return static_cast<std::int64_t>(std::min<rlim_t>(INT64_MAX, limit.rlim_cur));
}

}  // namespace

Memory& HostMemory() {
  static auto* memory = new AlignedHostMemory;
  return *memory;
}

std::int64_t HostMemoryBytes() {
  return std::min(MachineBytes(), AddressSpaceBytes());
}

std::int64_t FreeHostBytes() {
  std::int64_t mapped_pages = 0, resident_pages = 0, file_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages >>
      file_pages;
  const std::int64_t page_bytes = sysconf(_SC_PAGESIZE);
  const std::int64_t used = std::max<std::int64_t>(
      large_bytes, (resident_pages - file_pages) * page_bytes);
  return std::min(MachineBytes() - used,
                  AddressSpaceBytes() - mapped_pages * page_bytes);
}

bool HostHasRoomFor(std::int64_t bytes) {
  return bytes < kHugePageBytes || bytes <= FreeHostBytes();
}

std::string FormatBytes(double bytes) {
  const bool gigabytes = bytes >= 1e9;
  return Format("%.1f %s", bytes / (gigabytes ? 1e9 : 1e6),
                gigabytes ? "GB" : "MB");
}

}  // namespace ceres_gpu::internal
