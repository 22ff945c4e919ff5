#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <vector>

#include "base/result.h"
#include "node/localization/downloader.h"
#include "node/logs/log_files.h"
#include "node/storage/disks.h"

namespace heddle::node {

// The room that a container's files take.
struct Footprint {
  struct Share {
    dev_t device = 0;
    std::int64_t bytes = 0;
  };

  std::map<dev_t, std::int64_t> own;  // its working directory and its logs
  std::map<Path, Share> resources;    // which other containers may hold too

  [[nodiscard]] std::int64_t bytes() const;
  [[nodiscard]] bool touches(dev_t device) const;
};

// It stops counting once it is past `most_bytes`. It blocks.
Result<Footprint> measure(const Disks& disks, const LogFiles& logs, const ContainerId& id,
                          const Tenant& tenant, const std::vector<Stored>& resources,
                          std::int64_t most_bytes);

}  // namespace heddle::node
