// The part of Cluster that makes a copy on which to try things out.

#include "cluster/cluster.h"

namespace heddle::cluster {

void Cluster::begin_rehearsal() {
  settings_ = settings_.without_expiry();
  timers_ = {};
  // It has no store, and waits for no node.
  journal_.remembers = false;
  journal_.unwritten.reset();
  journal_.health = {};
  committed(++journal_.emitted);
  holds_grants_ = false;
  effects_ = {};
  is_tracing_ = false;
  // In the order of their ids, which does not depend on hashing.
  const absl::btree_map<ContainerId, scheduler::ContainerRef> stopping(stopping_.begin(),
                                                                       stopping_.end());
  for (const auto& [id, container] : stopping) {
    container_ended(containers_[container].node, {.id = id}, false);
  }
}

}  // namespace heddle::cluster
