#pragma once

#include <atomic>
#include <cstdint>

#include "protocol/key_ring.h"

namespace heddle::node {

// What the manager has given the node to check tokens with. Any thread may use it.
struct Trust {
  protocol::NodeKeyRing container_keys;
  protocol::NodeKeyRing node_keys;
  std::atomic<std::int64_t> manager_id = -1;
  std::atomic<bool> tokens_carry_wishes = false;  // to keep files
};

}  // namespace heddle::node
