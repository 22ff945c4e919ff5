#include "scheduler/preemption/draft.h"

namespace heddle::scheduler::preemption {
namespace {

template <class Key>
Resources difference(const absl::flat_hash_map<Key, Resources>& differences, Key key) {
  const auto found = differences.find(key);
  return found == differences.end() ? Resources() : found->second;
}

}  // namespace

Draft::Draft(const Scheduler& scheduler, PoolIndex pool)
    : scheduler_(scheduler), ledger_(scheduler.pools()[pool].ledger) {
  for (QueueIndex queue = 0; queue < scheduler.plan().queues.size(); ++queue) {
    queues_.push_back(ledger_.account(queue).usage.used);
  }
  for (const NodeRef ref : scheduler.nodes().all().handles()) {
    const Node& node = scheduler.nodes().all()[ref];
    if (node.pool() != pool) {
      continue;
    }
    for (const ContainerRef container : node.containers) {
      if (!scheduler.containers()[container].application) {
        nodes_[ref] -= scheduler.containers()[container].size;
        clearing_.insert(ref);
      }
    }
    for (const ReservationRef held : node.reservations) {
      const Reservation& reservation = scheduler.reservations()[held];
      if (reservation.kind == Reservation::Kind::kWon) {
        give(scheduler.asks()[reservation.ask], ref);
      }
    }
  }
}

void Draft::charge(AppRef application, NodeRef node, const Resources& size) {
  const Membership& user = scheduler_.applications()[application].user;
  for (const QueueIndex queue : scheduler_.plan().lineage(user.leaf)) {
    queues_[queue] += size;
  }
  members_[user.member] += size;
  applications_[application] += size;
  nodes_[node] += size;
}

void Draft::take(ContainerRef victim) {
  const Container& container = scheduler_.containers()[victim];
  charge(container.application, container.node, container.size * -1);
  taken_.insert(victim);
}

void Draft::put_back(ContainerRef victim) {
  const Container& container = scheduler_.containers()[victim];
  charge(container.application, container.node, container.size);
  taken_.erase(victim);
}

void Draft::give(const Ask& ask, NodeRef node) {
  charge(ask.application, node, ask.size);
  if (scheduler_.measure().fits(scheduler_.measure().minimum(), room(node))) {
    clearing_.insert(node);
  } else {
    clearing_.erase(node);
  }
}

Resources Draft::used(MemberRef member) const {
  return ledger_.usage(member).used + difference(members_, member);
}

Resources Draft::used(AppRef application) const {
  return scheduler_.applications()[application].usage.used + difference(applications_, application);
}

Resources Draft::room(NodeRef node) const {
  return scheduler_.nodes().all()[node].free - difference(nodes_, node);
}

}  // namespace heddle::scheduler::preemption
