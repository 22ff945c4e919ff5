#include "node/service/trust.h"

namespace heddle::node {

void Trust::restore(const Past& past) {
  for (const auto& [attempt, key] : past.attempt_keys) {
    node_keys.accept(key);
    node_keys.keep_for(attempt, key.id());
  }
  for (const auto& [kind, keys] : past.keys) {
    for (const protocol::MasterKey& key : keys) {
      (kind == KeyKind::kContainer ? container_keys : node_keys).accept(key);
    }
  }
}

void Trust::accept(KeyKind kind, const protocol::MasterKey& key) {
  protocol::NodeKeyRing& ring = kind == KeyKind::kContainer ? container_keys : node_keys;
  if (const std::optional<protocol::MasterKey> before = ring.current(); !before) {
    journal.save(kind, {key});
  } else if (before->id() != key.id()) {
    journal.save(kind, {*before, key});
  }
  ring.accept(key);
}

void Trust::keep_for(const AttemptId& attempt, std::int32_t key_id) {
  if (const std::optional<protocol::MasterKey> key = node_keys.find(key_id)) {
    node_keys.keep_for(attempt, key_id);
    journal.save(attempt, *key);
  }
}

}  // namespace heddle::node
