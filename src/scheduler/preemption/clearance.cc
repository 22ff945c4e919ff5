#include "scheduler/preemption/clearance.h"

#include <algorithm>

namespace heddle::scheduler::preemption {

Clearance::Clearance(const Parts& parts, AskRef ref, Grounds grounds, bool respects_protection)
    : parts_(parts),
      ref_(ref),
      ask_(parts.scheduler.asks()[ref]),
      application_(parts.scheduler.applications()[ask_.application]),
      ledger_(parts.scheduler.pools()[ask_.pool].ledger),
      grounds_(grounds),
      respects_protection_(respects_protection) {}

std::optional<Claim> Clearance::find() {
  NodeRef node;
  if (clear_limits()) {
    node = find_ready_node();
    node = node ? node : clear_node();
  }
  std::optional<Claim> claim;
  // A shared user limit may have come down with the containers that were taken.
  if (node && is_within_limits()) {
    spare_the_needless(node);
    claim = {.ask = ref_, .node = node, .victims = victims_};
  }
  put_back_after(0);
  return claim;
}

bool Clearance::may_take(ContainerRef ref) const {
  const Container& victim = parts_.scheduler.containers()[ref];
  const QueueIndex leaf = parts_.scheduler.applications()[victim.application].user.leaf;
  return !(respects_protection_ && parts_.rules.is_protected(leaf, grounds_)) &&
         parts_.rules.may_take(victim, ask_, grounds_);
}

bool Clearance::is_within_limits() const {
  return parts_.draft.is_under_maximums(ask_) &&
         !parts_.rules.is_over_user_limit(application_.user, {});
}

bool Clearance::would_take(NodeRef node) const { return parts_.draft.would_take(node, ask_); }

bool Clearance::has_room_on(NodeRef node) const { return parts_.draft.has_room_on(node, ask_); }

void Clearance::take(ContainerRef ref) {
  parts_.draft.take(ref);
  victims_.push_back(ref);
}

void Clearance::put_back_after(std::size_t kept) {
  for (; victims_.size() > kept; victims_.pop_back()) {
    parts_.draft.put_back(victims_.back());
  }
}

bool Clearance::take_until(QueueIndex queue, auto is_wanted, auto is_enough) {
  if (!is_enough()) {
    parts_.candidates.visit(queue, grounds_, [&](ContainerRef ref) {
      if (is_wanted(parts_.scheduler.containers()[ref]) && may_take(ref)) {
        take(ref);
      }
      return is_enough() || --parts_.steps_left <= 0;
    });
  }
  return is_enough();
}

bool Clearance::clear_limits() {
  const Membership& user = application_.user;
  const auto is_own = [&](const Container& container) {
    return parts_.scheduler.applications()[container.application].user.member == user.member;
  };
  if (!take_until(user.leaf, is_own, [&] { return !parts_.rules.is_over_user_limit(user, {}); })) {
    return false;
  }
  for (const QueueIndex queue : ledger_.plan().lineage(user.leaf)) {
    const QueueIndex source = grounds_ == Grounds::kWithinQueue ? user.leaf : queue;
    if (!take_until(
            source, [](const Container&) { return true; },
            [&] { return parts_.draft.has_room_under(queue, ask_); })) {
      return false;
    }
  }
  return true;
}

// One that has the room already, or will when the containers that are taken have ended.
NodeRef Clearance::find_ready_node() const {
  const auto will_do = [this](NodeRef node) {
    --parts_.steps_left;
    return has_room_on(node) && would_take(node);
  };
  for (const ContainerRef victim : victims_) {
    if (const NodeRef node = parts_.scheduler.containers()[victim].node; will_do(node)) {
      return node;
    }
  }
  const auto& clearing = parts_.draft.clearing();
  if (const auto node = std::ranges::find_if(clearing, will_do); node != clearing.end()) {
    return *node;
  }
  return parts_.scheduler.nodes().zone(ask_.pool).ring().find(ShapeSet::of(*ask_.shape), will_do);
}

// Goes through the candidates in order, until those on some one node are enough.
NodeRef Clearance::clear_node() {
  const std::size_t kept = victims_.size();
  absl::flat_hash_map<NodeRef, std::pair<std::vector<ContainerRef>, Resources>> by_node;
  NodeRef cleared;
  const QueueIndex source = grounds_ == Grounds::kWithinQueue ? application_.user.leaf : kRootQueue;
  parts_.candidates.visit(source, grounds_, [&](ContainerRef ref) {
    const Container& candidate = parts_.scheduler.containers()[ref];
    if (!would_take(candidate.node) || !may_take(ref)) {
      return --parts_.steps_left <= 0;
    }
    auto& [there, sum] = by_node[candidate.node];
    there.push_back(ref);
    sum += candidate.size;
    if (ledger_.measure().fits(ask_.size, parts_.draft.room(candidate.node) + sum)) {
      // Each may be taken by itself, but perhaps not all together.
      for (const ContainerRef victim : there) {
        if (may_take(victim)) {
          take(victim);
        }
      }
      parts_.steps_left -= std::ssize(there);
      cleared = has_room_on(candidate.node) ? candidate.node : NodeRef();
      put_back_after(cleared ? victims_.size() : kept);
    }
    return cleared || --parts_.steps_left <= 0;
  });
  return cleared;
}

// A large victim may have made smaller ones before it needless.
void Clearance::spare_the_needless(NodeRef node) {
  for (std::size_t index = victims_.size(); index-- > 0;) {
    parts_.draft.put_back(victims_[index]);
    if (has_room_on(node) && is_within_limits()) {
      victims_.erase(victims_.begin() + static_cast<std::ptrdiff_t>(index));
    } else {
      parts_.draft.take(victims_[index]);
    }
  }
}

}  // namespace heddle::scheduler::preemption
