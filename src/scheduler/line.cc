#include "scheduler/line.h"

namespace heddle::scheduler {

void Line::enter(const Ticket& ticket) {
  Lanes& lanes = lanes_[ticket.member];
  const LaneKey key{ticket.shape, ticket.parked};
  Lane& lane = lanes.by_key[key];
  hide_head(lanes, lane);
  lane.emplace(ticket.rank, ticket.ask);
  show_head(lanes, key, lane);
  touch(ticket.member);
}

void Line::leave(const Ticket& ticket) {
  Lanes& lanes = lanes_[ticket.member];
  const LaneKey key{ticket.shape, ticket.parked};
  Lane& lane = lanes.by_key.at(key);
  hide_head(lanes, lane);
  lane.erase(ticket.rank);
  show_head(lanes, key, lane);
  if (lane.empty()) {
    lanes.by_key.erase(key);
  }
  // The member may be gone by the next settle(), and its slot be another's.
  if (lanes.in_order) {
    touch(lanes.queue);
    lanes.in_order = !lanes.by_key.empty();
  }
}

void Line::show_head(const Lanes& lanes, const LaneKey& key, const Lane& lane) {
  if (lanes.in_order && !lane.empty()) {
    const auto& [shape, parked] = key;
    const auto& [rank, ask] = *lane.begin();
    const ShapeSet wanted = ShapeSet::of(shape);
    branches_[lanes.queue].heads.insert({rank, ask, {wanted, parked ? ShapeSet() : wanted}});
  }
}

void Line::hide_head(const Lanes& lanes, const Lane& lane) {
  if (lanes.in_order && !lane.empty()) {
    branches_[lanes.queue].heads.erase(lane.begin()->first);
  }
}

void Line::touch(MemberRef member) {
  if (std::exchange(lanes_[member].touched, member) != member) {
    touched_members_.push_back(member);
  }
}

void Line::touch(QueueIndex leaf) {
  if (!std::exchange(branches_[leaf].touched, true)) {
    touched_leaves_.push_back(leaf);
  }
}

void Line::settle(const Ledger& ledger, const ShapeTable& shapes) {
  for (const MemberRef member : touched_members_) {
    if (ledger.members().contains(member)) {
      settle_member(member, ledger);
    }
  }
  touched_members_.clear();
  for (const QueueIndex leaf : touched_leaves_) {
    branches_[leaf].touched = false;
    settle_path(leaf, ledger, shapes);
  }
  touched_leaves_.clear();
}

void Line::settle_member(MemberRef member, const Ledger& ledger) {
  Lanes& lanes = lanes_[member];
  lanes.touched = {};
  lanes.queue = ledger.members()[member].queue;
  touch(lanes.queue);
  const bool belongs = !lanes.by_key.empty() && !ledger.is_over_limit(member);
  if (belongs == lanes.in_order) {
    return;
  }
  for (const auto& [key, lane] : lanes.by_key) {
    hide_head(lanes, lane);
  }
  lanes.in_order = belongs;
  for (const auto& [key, lane] : lanes.by_key) {
    show_head(lanes, key, lane);
  }
}

ShapeSet Line::settle_leaf(QueueIndex leaf, const Ledger& ledger, const ShapeTable& shapes) {
  Branch& branch = branches_[leaf];
  branch.blocker = {};
  Shapes waiting = branch.heads.total();
  if (waiting.wanted.empty()) {
    return {};
  }
  const ShapeSet fitting = shapes.fitting(ledger.room(leaf));
  ShapeSet blocking = waiting.wanted;
  blocking -= fitting;
  if (!blocking.empty()) {
    // An ask that could never fit holds up nobody.
    blocking &= shapes.fitting(ledger.account(leaf).limits.maximum);
    const auto blocks = [&](const Shapes& head) { return head.wanted.meets(blocking); };
    if (const auto* blocker = branch.heads.first(blocks)) {
      branch.blocker = blocker->value;
      waiting = branch.heads.total_before(blocker->key);
    }
  }
  return waiting.ready &= fitting;
}

void Line::settle_path(QueueIndex leaf, const Ledger& ledger, const ShapeTable& shapes) {
  ShapeSet offer = settle_leaf(leaf, ledger, shapes);
  QueueIndex queue = leaf;
  while (const auto parent = ledger.plan().queues[queue].parent) {
    Branch& branch = branches_[queue];
    auto& siblings = branches_[*parent].children;
    if (!branch.offer.empty()) {
      siblings.erase(branch.rank);
    }
    branch.offer = offer;
    if (!offer.empty()) {
      branch.rank = ledger.rank(queue);
      siblings.insert({branch.rank, queue, offer});
    }
    queue = *parent;
    offer = siblings.total();
    if (!offer.empty()) {
      offer &= shapes.fitting(ledger.room(queue));
    }
  }
  branches_[kRootQueue].offer = offer;
}

AskRef Line::first(const ShapeSet& shapes) const {
  const Branch* branch = &branches_[kRootQueue];
  ShapeSet open = branch->offer;
  open &= shapes;
  if (open.empty()) {
    return {};
  }
  const auto offers = [&](const ShapeSet& offer) { return offer.meets(open); };
  while (const auto* child = branch->children.first(offers)) {
    open &= child->summary;
    branch = &branches_[child->value];
  }
  const auto* head = branch->heads.first([&](const Shapes& lane) { return offers(lane.ready); });
  HEDDLE_CHECK(head != nullptr);
  return head->value;
}

}  // namespace heddle::scheduler
