#include "node/localizer/memory_limit.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

namespace heddle::node::localizer {
namespace {

constexpr rlim_t kLeastMemoryBytes = rlim_t{512} << 20;
constexpr rlim_t kMemoryBytesPerEntry = 1024;
constexpr std::int64_t kMostEntriesCounted = std::int64_t{1} << 32;
constexpr int kDataFieldOfStatm = 6;

// Under a sanitizer, this is terabytes.
Result<rlim_t> data_bytes_now() {
  std::ifstream fields("/proc/self/statm");
  rlim_t pages = 0;
  for (int field = 0; field < kDataFieldOfStatm; ++field) {
    fields >> pages;
  }
  if (!fields) {
    return fail("cannot read /proc/self/statm");
  }
  return pages * getpagesize();
}

}  // namespace

Result<> limit_memory(const Rules& rules) {
  const rlim_t most = HEDDLE_TRY(data_bytes_now()) + kLeastMemoryBytes +
                      kMemoryBytesPerEntry * std::min(rules.most_entries, kMostEntriesCounted);
  rlimit limit{};
  getrlimit(RLIMIT_DATA, &limit);
  limit.rlim_cur = std::min(limit.rlim_cur, most);
  return setrlimit(RLIMIT_DATA, &limit) == 0 ? Result<>() : fail_errno("cannot limit its memory");
}

void lift_memory_limit() {
  if (rlimit limit{}; getrlimit(RLIMIT_DATA, &limit) == 0) {
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_DATA, &limit);
  }
}

}  // namespace heddle::node::localizer
