#include "manager/key_rings.h"

#include <algorithm>
#include <utility>

#include "base/clock.h"

namespace heddle::manager {
namespace {

constexpr const char* kMasterKeysMemo = "master-keys";
constexpr const char* kNodeKeysMemo = "node-keys";
constexpr const char* kContainerKeysMemo = "container-keys";

protocol::KeyRing restore_ring(protocol::KeyRing::Schedule schedule, const char* memo,
                               const std::map<std::string, store::StoredKeys>& stored, Moment now) {
  const auto found = stored.find(memo);
  if (found == stored.end()) {
    return {schedule, now.instant};
  }
  // Nobody could hear of a next key while no manager was there, so its delay begins anew.
  const auto& [keys, rolled] = found->second;
  const Duration age = keys.next ? Duration() : std::max(now.timestamp - rolled, Duration());
  return {schedule, keys, now.instant - age};
}

void save_keys(cluster::Cluster& cluster, const char* memo, const protocol::Keys& keys,
               Instant rolled) {
  const Moment now = cluster.now();
  cluster.save_memo(memo, store::to_memo({keys, now.timestamp + (rolled - now.instant)}),
                    cluster::Call::Kind::kPatient);
}

}  // namespace

KeyRings::KeyRings(const Settings& settings, const std::map<std::string, store::StoredKeys>& stored,
                   Moment now)
    : masters(restore_ring(settings.master_keys, kMasterKeysMemo, stored, now)),
      nodes(restore_ring(settings.node_token_keys, kNodeKeysMemo, stored, now)),
      containers(restore_ring(settings.container_keys, kContainerKeysMemo, stored, now)),
      kinds_{
          {{kMasterKeysMemo, masters}, {kNodeKeysMemo, nodes}, {kContainerKeysMemo, containers}}} {}

void KeyRings::save(cluster::Cluster& cluster) {
  for (const Kind& kind : kinds_) {
    save_keys(cluster, kind.memo, kind.ring.keys(), kind.ring.last_roll());
  }
}

std::optional<Instant> KeyRings::advance(Owner& owner, Instant now) {
  std::optional<Instant> next;
  for (Kind& kind : kinds_) {
    if (kind.is_rolling) {
      continue;
    }
    if (std::optional<protocol::Keys> successor = kind.ring.successor(now)) {
      roll(owner, kind, *std::move(successor));
    } else {
      next = earliest(next, kind.ring.next_deadline());
    }
  }
  return next;
}

void KeyRings::roll(Owner& owner, Kind& kind, protocol::Keys successor) {
  kind.is_rolling = true;
  const auto store = [&kind, successor](cluster::Cluster& cluster) {
    save_keys(cluster, kind.memo, successor,
              successor.next ? cluster.now().instant : kind.ring.last_roll());
    return Outcome<>();
  };
  const auto adopt = [&owner, &kind,
                      successor = std::move(successor)](const Outcome<>& /*stored*/) {
    kind.ring.adopt(successor, steady_now());
    // In a round of its own, after which advance() sets the next deadline.
    owner.post([&kind](cluster::Cluster& /*cluster*/) { kind.is_rolling = false; });
  };
  owner.post(Call{store, adopt});
}

}  // namespace heddle::manager
