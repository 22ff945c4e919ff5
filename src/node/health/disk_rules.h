#pragma once

#include <cstdint>

#include "base/time.h"
#include "config/site.h"
#include "model/ratio.h"

namespace heddle::node {

struct DiskSpace {
  std::int64_t total_bytes = 0;
  std::int64_t free_bytes = 0;  // for an account that is not root
};

// When a disk is full, and when too many are bad.
struct DiskRules {
  struct Mark {
    Ratio most_percent_used = Ratio::whole(100);
    std::int64_t least_free_bytes = 0;
  };

  bool is_enabled = true;
  Duration interval = std::chrono::minutes(2);
  Ratio least_good = Ratio::percent(25);
  Mark full;
  Mark no_longer_full;

  // How many bytes would have to go for the disk not to be full.
  [[nodiscard]] std::int64_t shortfall(const DiskSpace& space, bool was_full) const;

  [[nodiscard]] bool are_enough(std::size_t good, std::size_t all) const;
};

// Bad settings become problems of `site`.
DiskRules read_disk_rules(config::Site& site);

}  // namespace heddle::node
