#pragma once

#include <cstdint>

#include "model/resources.h"

namespace heddle::node {

// A node's containers, for its metrics.
struct Workload {
  // Since the daemon started.
  std::int64_t launched = 0;
  std::int64_t completed = 0;
  std::int64_t failed = 0;
  std::int64_t killed = 0;

  std::int64_t starting = 0;
  std::int64_t running = 0;
  std::int64_t applications = 0;
  Resources allocated;
};

}  // namespace heddle::node
