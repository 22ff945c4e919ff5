#pragma once

#include <absl/container/btree_map.h>

#include <cstddef>
#include <utility>
#include <vector>

#include "scheduler/ledger.h"
#include "scheduler/refs.h"
#include "scheduler/shape_table.h"
#include "scheduler/summed_order.h"

namespace heddle::scheduler {

// An ask's place in the line.
struct Ticket {
  AskRef ask;
  MemberRef member;
  AskRank rank;
  ShapeId shape = 0;
  bool parked = false;  // it waits for particular nodes, and is not to be offered others

  bool operator==(const Ticket&) const = default;
};

// Whose turn it is.
//
// Each queue offers its parent the shapes that are wanted below it and that fit under its maximum.
// A parent keeps the children that offer anything in order. So the next ask to serve is found by
// one descent, which never meets a queue at its maximum or a shape that fits no node, and nothing
// has to be woken when room comes back.
//
// In a leaf, one user's asks of one shape form a lane, and only its head stands in the leaf's
// order. A user who reaches the limit steps out lane by lane, however many asks wait behind.
class Line {
 public:
  explicit Line(std::size_t queues) : branches_(queues) {}

  void enter(const Ticket& ticket);
  void leave(const Ticket& ticket);

  // Notes that the usage or limits of this user, or of this leaf, have changed.
  void touch(MemberRef member);
  void touch(QueueIndex leaf);

  // Brings the order up to date with all of the above.
  void settle(const Ledger& ledger, const ShapeTable& shapes);

  // The first ask that passes every limit and has one of these shapes, if there is one.
  [[nodiscard]] AskRef first(const ShapeSet& shapes) const;

  // The ask that holds up the rest of a leaf, as it waits for room under the leaf's maximum.
  [[nodiscard]] AskRef blocker(QueueIndex leaf) const { return branches_[leaf].blocker; }

 private:
  struct Shapes {
    ShapeSet wanted;
    ShapeSet ready;  // wanted, and not parked

    Shapes& operator|=(const Shapes& other) {
      wanted |= other.wanted;
      ready |= other.ready;
      return *this;
    }
  };

  using LaneKey = std::pair<ShapeId, bool>;
  using Lane = absl::btree_map<AskRank, AskRef>;

  struct Lanes {
    absl::btree_map<LaneKey, Lane> by_key;
    MemberRef touched;      // who is on the list of those to settle
    bool in_order = false;  // false while the user is over the limit
    QueueIndex queue = 0;   // while in order
  };

  struct Branch {
    SummedOrder<QueueRank, QueueIndex, ShapeSet> children;
    SummedOrder<AskRank, AskRef, Shapes> heads;
    ShapeSet offer;
    QueueRank rank;  // under which it stands among its siblings, unless it offers nothing
    AskRef blocker;
    bool touched = false;
  };

  void show_head(const Lanes& lanes, const LaneKey& key, const Lane& lane);
  void hide_head(const Lanes& lanes, const Lane& lane);
  void settle_member(MemberRef member, const Ledger& ledger);
  void settle_path(QueueIndex leaf, const Ledger& ledger, const ShapeTable& shapes);
  ShapeSet settle_leaf(QueueIndex leaf, const Ledger& ledger, const ShapeTable& shapes);

  std::vector<Branch> branches_;
  SideTable<Member, Lanes> lanes_;
  std::vector<MemberRef> touched_members_;
  std::vector<QueueIndex> touched_leaves_;
};

}  // namespace heddle::scheduler
