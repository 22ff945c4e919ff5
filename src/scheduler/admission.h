#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <optional>
#include <utility>

#include "base/time.h"
#include "scheduler/ledger.h"
#include "scheduler/refs.h"

namespace heddle::scheduler {

// The applications that the limit on masters holds back.
class Admission {
 public:
  // The limit also moves with the room that other queues leave. That changes with every grant, so
  // it is looked at no more often than this.
  static constexpr Duration kRecheckInterval{1000};

  struct Candidate {
    AppRef application;
    MemberRef member;
    AppRank rank;
    Resources master_size;
  };

  void enter(QueueIndex leaf, const Candidate& candidate);
  void leave(QueueIndex leaf, const Candidate& candidate);

  // Notes that the limit of this leaf, or of all, may let another in.
  void touch(QueueIndex leaf);
  void touch_all();

  // The next application to let in. The caller takes it out, and charges its master.
  std::optional<AppRef> next(const Ledger& ledger, Instant now);

  [[nodiscard]] std::optional<Instant> next_deadline() const;

 private:
  // One user's masters of one size pass or fail together, so only the first is tested.
  using LaneKey = std::pair<MemberRef, decltype(Resources::amounts)>;
  using Lanes = absl::btree_map<LaneKey, absl::btree_map<AppRank, AppRef>>;

  static std::optional<AppRef> first_admissible(const Lanes& lanes, const Ledger& ledger);

  absl::btree_map<QueueIndex, Lanes> waiting_;
  absl::btree_set<QueueIndex> touched_;
  Instant recheck_at_;
};

}  // namespace heddle::scheduler
