#include "scheduler/line.h"

#include <algorithm>

namespace heddle::scheduler {

void Line::enter(const Ticket& ticket, const Membership& user, const AppRank& rank) {
  users_[user.member].user = user;
  branches_[user.leaf].users.insert(user.member);
  ApplicationLanes& application =
      applications_
          .try_emplace(ticket.application, ApplicationLanes{.member = user.member, .rank = rank})
          .first->second;
  const LaneKey key{ticket.shape, ticket.standing};
  remove_head(application, key);
  application.lanes[key].emplace(ticket.key, ticket.ask);
  add_head(application, key);
  touch(user);
}

void Line::leave(const Ticket& ticket) {
  ApplicationLanes& application = applications_.at(ticket.application);
  UserLanes& user = users_[application.member];
  const LaneKey key{ticket.shape, ticket.standing};
  remove_head(application, key);
  const auto lane = application.lanes.find(key);
  lane->second.erase(ticket.key);
  if (lane->second.empty()) {
    application.lanes.erase(lane);
  }
  add_head(application, key);

  touch(user.user.leaf);
  if (user.lanes.empty()) {
    branches_[user.user.leaf].users.erase(application.member);
    user.is_shown = false;
  }
  if (application.lanes.empty()) {
    applications_.erase(ticket.application);
  }
}

void Line::rerank(AppRef application, const AppRank& rank) {
  const auto found = applications_.find(application);
  if (found == applications_.end() || found->second.rank == rank) {
    return;
  }
  ApplicationLanes& ranked = found->second;
  for (const auto& [key, lane] : ranked.lanes) {
    remove_head(ranked, key);
  }
  ranked.rank = rank;
  for (const auto& [key, lane] : ranked.lanes) {
    add_head(ranked, key);
  }
  touch(users_[ranked.member].user.leaf);
}

void Line::add_head(const ApplicationLanes& application, const LaneKey& key) {
  const auto own = application.lanes.find(key);
  if (own == application.lanes.end()) {
    return;
  }
  const auto& [ask_key, ask] = *own->second.begin();
  UserLanes& user = users_[application.member];
  UserLane& lane = user.lanes[key];
  hide(user, lane);
  lane.emplace(AskRank{application.rank, ask_key}, ask);
  show(user, key, lane);
}

void Line::remove_head(const ApplicationLanes& application, const LaneKey& key) {
  const auto own = application.lanes.find(key);
  if (own == application.lanes.end()) {
    return;
  }
  UserLanes& user = users_[application.member];
  UserLane& lane = user.lanes.at(key);
  hide(user, lane);
  lane.erase(AskRank{application.rank, own->second.begin()->first});
  show(user, key, lane);
  if (lane.empty()) {
    user.lanes.erase(key);
  }
}

void Line::show(const UserLanes& user, const LaneKey& key, const UserLane& lane) {
  if (user.is_shown && !lane.empty()) {
    const auto& [shape, standing] = key;
    const auto& [rank, ask] = *lane.begin();
    const ShapeSet only = ShapeSet::of(shape);
    const Shapes shapes{.wanted = only,
                        .ready = standing == Standing::kParked ? ShapeSet() : only,
                        .hopeful = standing == Standing::kHopeful ? only : ShapeSet()};
    branches_[user.user.leaf].heads.insert({rank, ask, shapes});
  }
}

void Line::hide(const UserLanes& user, const UserLane& lane) {
  if (user.is_shown && !lane.empty()) {
    branches_[user.user.leaf].heads.erase(lane.begin()->first);
  }
}

void Line::touch(const Membership& user) {
  if (!std::exchange(users_[user.member].is_touched, true)) {
    touched_users_.push_back(user.member);
  }
  touch(user.leaf);
}

void Line::touch(QueueIndex leaf) {
  if (!std::exchange(branches_[leaf].is_touched, true)) {
    touched_leaves_.push_back(leaf);
  }
}

void Line::touch_all() {
  for (const Branch& branch : branches_) {
    for (const MemberRef member : branch.users) {
      touch(users_[member].user);
    }
  }
}

void Line::settle(const Ledger& ledger, const ShapeTable& shapes) {
  for (const MemberRef member : touched_users_) {
    users_[member].is_touched = false;
    judge(users_[member], ledger);
  }
  touched_users_.clear();
  for (const QueueIndex leaf : touched_leaves_) {
    Branch& branch = branches_[leaf];
    branch.is_touched = false;
    // A shared limit moves in whole containers, so only now and then.
    if (const auto limit = ledger.user_limit(leaf); limit != branch.user_limit) {
      branch.user_limit = limit;
      for (const MemberRef member : branch.users) {
        judge(users_[member], ledger);
      }
    }
    settle_path(leaf, ledger, shapes);
  }
  touched_leaves_.clear();
}

void Line::judge(UserLanes& user, const Ledger& ledger) {
  const bool belongs = !user.lanes.empty() && !ledger.is_over_limit(user.user);
  if (belongs == user.is_shown) {
    return;
  }
  for (const auto& [key, lane] : user.lanes) {
    hide(user, lane);
  }
  user.is_shown = belongs;
  for (const auto& [key, lane] : user.lanes) {
    show(user, key, lane);
  }
}

void Line::settle_path(QueueIndex leaf, const Ledger& ledger, const ShapeTable& shapes) {
  for (const QueueIndex queue : ledger.plan().lineage(leaf)) {
    Branch& branch = branches_[queue];
    const auto& parent = ledger.plan().queues[queue].parent;
    if (parent && !branch.offer.wanted.empty()) {
      branches_[*parent].children.erase(branch.rank);
    }
    branch.offer = settle_offer(queue, ledger, shapes);
    if (parent && !branch.offer.wanted.empty()) {
      branch.rank = ledger.rank(queue);
      branches_[*parent].children.insert({branch.rank, queue, branch.offer});
    }
  }
}

Line::Shapes Line::settle_offer(QueueIndex queue, const Ledger& ledger, const ShapeTable& shapes) {
  Branch& branch = branches_[queue];
  const QueueLimits& limits = ledger.account(queue).limits;
  const bool is_leaf = branch.heads.size() > 0;
  Shapes offer = is_leaf ? branch.heads.total() : branch.children.total();
  branch.blocking = {};
  // A leaf keeps its order even where only the size of the cluster limits it.
  if (offer.wanted.empty() || !(limits.is_capped || (is_leaf && ledger.holds_the_line()))) {
    return offer;
  }
  const Resources room = ledger.room(queue);
  if (ledger.holds_the_line()) {
    // An ask holds up nobody if it could never fit, or lacks only a resource such as GPUs.
    const ShapeSet too_large =
        offer.wanted - shapes.fitting(room, std::min(limits.bound_types, kVcores + 1));
    branch.blocking = too_large.empty()
                          ? too_large
                          : too_large & shapes.fitting(limits.maximum, limits.bound_types);
  }
  const auto blocks = [&](const Shapes& entry) { return entry.wanted.meets(branch.blocking); };
  if (const auto* head = branch.blocking.empty() ? nullptr : branch.heads.first(blocks)) {
    offer = branch.heads.total_before(head->key);
  } else if (const auto* child =
                 branch.blocking.empty() ? nullptr : branch.children.first(blocks)) {
    offer = branch.children.total_before(child->key);
    offer |= child->summary;
  }
  if (!limits.is_capped) {
    return offer;
  }
  const ShapeSet fitting = shapes.fitting(room, limits.bound_types);
  return {offer.wanted & fitting, offer.ready & fitting, offer.hopeful & fitting};
}

AskRef Line::first(ShapeSet ready, ShapeSet hopeful) const {
  ready &= ready_shapes();
  hopeful &= hopeful_shapes();
  if (ready.empty() && hopeful.empty()) {
    return {};
  }
  return descend(kRootQueue, {.ready = std::move(ready), .hopeful = std::move(hopeful)});
}

AskRef Line::blocker(QueueIndex queue) const {
  const ShapeSet& blocking = branches_[queue].blocking;
  return blocking.empty() ? AskRef() : descend(queue, {.wanted = blocking});
}

// To the first ask that has one of the open shapes, in the same part of its summary.
AskRef Line::descend(QueueIndex queue, Shapes open) const {
  const auto matches = [&](const Shapes& offer) {
    return offer.ready.meets(open.ready) || offer.hopeful.meets(open.hopeful) ||
           offer.wanted.meets(open.wanted);
  };
  while (const auto* child = branches_[queue].children.first(matches)) {
    open.wanted &= child->summary.wanted;
    open.ready &= child->summary.ready;
    open.hopeful &= child->summary.hopeful;
    queue = child->value;
  }
  const auto* head = branches_[queue].heads.first(matches);
  HEDDLE_CHECK(head != nullptr);
  return head->value;
}

}  // namespace heddle::scheduler
