#pragma once

#include <atomic>
#include <cstdint>

#include "node/journal/journal.h"
#include "protocol/key_ring.h"

namespace heddle::node {

// What the manager has given the node to check tokens with. Any thread may use it. Keys come in
// through these methods, so that masters' tokens hold under the next daemon too.
struct Trust {
  void restore(const Past& past);
  void accept(KeyKind kind, const protocol::MasterKey& key);
  void keep_for(const AttemptId& attempt, std::int32_t key_id);

  Journal& journal;
  protocol::NodeKeyRing container_keys;
  protocol::NodeKeyRing node_keys;
  std::atomic<std::int64_t> manager_id = -1;
  std::atomic<bool> tokens_carry_wishes = false;  // to keep files
};

}  // namespace heddle::node
