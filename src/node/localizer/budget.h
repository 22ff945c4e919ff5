#pragma once

#include <cstdint>

#include "base/result.h"
#include "node/localizer/contract.h"

namespace heddle::node::localizer {

// What one resource may take on the disk.
class Budget {
 public:
  explicit Budget(const Rules& rules)
      : most_bytes_(rules.most_bytes), most_entries_(rules.most_entries) {}

  Result<> spend_bytes(std::int64_t bytes) {
    if (bytes < 0 || bytes > most_bytes_ - bytes_) {
      return fail("it takes more than {} MB, the limit of {}", most_bytes_ >> 20, kMostSizeKey);
    }
    bytes_ += bytes;
    return {};
  }

  Result<> spend_entries(std::int64_t entries) {
    entries_ += entries;
    if (entries_ > most_entries_) {
      return fail("it has more than {} entries, the limit of {}", most_entries_, kMostEntriesKey);
    }
    return {};
  }

  // With a block for each entry, so that empty files also fill a cache.
  [[nodiscard]] std::int64_t disk_bytes() const { return bytes_ + entries_ * 4096; }

 private:
  std::int64_t most_bytes_;
  std::int64_t most_entries_;
  std::int64_t bytes_ = 0;
  std::int64_t entries_ = 0;
};

}  // namespace heddle::node::localizer
