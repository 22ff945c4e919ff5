#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>
#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "scheduler/ledger.h"
#include "scheduler/refs.h"
#include "scheduler/shape_table.h"
#include "scheduler/summed_order.h"

namespace heddle::scheduler {

enum class Standing {
  kHopeful,  // ready, and may reserve a node if none has room
  kReady,
  kParked,  // it waits for particular nodes, and is not to be offered others
};

// Nothing is reserved in order to borrow it.
constexpr Standing fresh_standing(PoolIndex pool) {
  return pool == kLendingPool ? Standing::kReady : Standing::kHopeful;
}

// An ask's place in the line.
struct Ticket {
  AskRef ask;
  AppRef application;
  AskKey key;
  ShapeId shape = 0;
  Standing standing = Standing::kHopeful;
};

// Whose turn it is in one pool.
//
// Each queue offers its parent the shapes that are wanted below it and that fit under its maximum.
// A parent keeps the children that offer anything in order. So the next ask to serve is found by
// one descent, which never meets a queue at its maximum or a shape that fits no node, and nothing
// has to be woken when room comes back.
//
// Asks of one shape and standing form a lane. An application shows its user only the head of each
// of its lanes, and a user shows the leaf only the head of each of those. So a user who reaches
// the limit steps out, and an application changes its rank, however many asks wait behind.
class Line {
 public:
  explicit Line(std::size_t queues) : branches_(queues) {}

  void enter(const Ticket& ticket, const Membership& user, const AppRank& rank);
  void leave(const Ticket& ticket);
  void rerank(AppRef application, const AppRank& rank);

  // Notes that the usage of this user, or the limits of all, have changed.
  void touch(const Membership& user);
  void touch_all();

  // Brings the order up to date with all of the above.
  void settle(const Ledger& ledger, const ShapeTable& shapes);

  // The first ask that passes every limit, and is either ready with one of the shapes `ready` or
  // hopeful with one of `hopeful`. There may be none.
  [[nodiscard]] AskRef first(ShapeSet ready, ShapeSet hopeful = {}) const;

  [[nodiscard]] const ShapeSet& ready_shapes() const { return branches_[kRootQueue].offer.ready; }
  [[nodiscard]] const ShapeSet& hopeful_shapes() const {
    return branches_[kRootQueue].offer.hopeful;
  }

  // The ask that waits for room under this queue's maximum, and holds up those behind it.
  [[nodiscard]] AskRef blocker(QueueIndex queue) const;

 private:
  struct Shapes {
    ShapeSet wanted;
    ShapeSet ready;    // wanted, and not parked
    ShapeSet hopeful;  // among the ready ones

    Shapes& operator|=(const Shapes& other) {
      wanted |= other.wanted;
      ready |= other.ready;
      hopeful |= other.hopeful;
      return *this;
    }
  };

  using LaneKey = std::pair<ShapeId, Standing>;

  struct ApplicationLanes {
    MemberRef member;
    AppRank rank;
    absl::btree_map<LaneKey, absl::btree_map<AskKey, AskRef>> lanes;
  };

  using UserLane = absl::btree_map<AskRank, AskRef>;

  struct UserLanes {
    Membership user;
    absl::btree_map<LaneKey, UserLane> lanes;
    bool is_shown = false;  // not while the user is over the limit
    bool is_touched = false;
  };

  struct Branch {
    SummedOrder<QueueRank, QueueIndex, Shapes> children;
    SummedOrder<AskRank, AskRef, Shapes> heads;
    Shapes offer;
    QueueRank rank;     // under which it stands among its siblings, unless it offers nothing
    ShapeSet blocking;  // the shapes that wait for room under its maximum
    absl::btree_set<MemberRef> users;
    std::optional<Resources> user_limit;  // by which its users were last judged
    bool is_touched = false;
  };

  void add_head(const ApplicationLanes& application, const LaneKey& key);
  void remove_head(const ApplicationLanes& application, const LaneKey& key);
  void show(const UserLanes& user, const LaneKey& key, const UserLane& lane);
  void hide(const UserLanes& user, const UserLane& lane);
  void touch(QueueIndex leaf);
  void judge(UserLanes& user, const Ledger& ledger);
  void settle_path(QueueIndex leaf, const Ledger& ledger, const ShapeTable& shapes);
  Shapes settle_offer(QueueIndex queue, const Ledger& ledger, const ShapeTable& shapes);
  [[nodiscard]] AskRef descend(QueueIndex queue, Shapes open) const;

  std::vector<Branch> branches_;
  absl::flat_hash_map<AppRef, ApplicationLanes> applications_;
  SideTable<Member, UserLanes> users_;
  std::vector<MemberRef> touched_users_;
  std::vector<QueueIndex> touched_leaves_;
};

}  // namespace heddle::scheduler
