#pragma once

#include <absl/container/btree_map.h>

#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/time.h"
#include "model/resources.h"
#include "scheduler/refs.h"
#include "scheduler/refusal.h"

namespace heddle::scheduler::preemption {

// On what grounds an ask claims room.
enum class Grounds {
  kGuarantee,    // its queue has less than it is owed
  kPriority,     // the same, it has waited long, and its queue outranks another
  kBalance,      // its queue is less far over its guarantee than another
  kWithinQueue,  // it has a better right than another application of its queue
};

// One container's worth of room for an ask, and the containers that must go for it.
struct Claim {
  AskRef ask;
  Grounds grounds = Grounds::kGuarantee;
  NodeRef node;
  std::vector<ContainerRef> victims;  // none if those that are being stopped leave enough
  bool is_due = false;                // its victims go now
};

// The containers whose masters have been warned, and since when.
using Marks = absl::btree_map<std::pair<AppRef, ContainerRef>, Instant>;

// Why nothing is taken for the asks of one size in one partition and leaf.
using Notes =
    std::map<std::tuple<PoolIndex, std::string, decltype(Resources::amounts)>, PreemptionNote>;

// Since when a Fair queue has had less than it is owed.
struct Starvation {
  std::optional<Instant> under_minimum;
  std::optional<Instant> under_fair_share;
};

using Starvations = std::map<std::pair<PoolIndex, std::string>, Starvation>;

// All that one round hands to the next. Everything else is planned anew each time, so a kill whose
// reason has gone is never carried out.
struct Memory {
  Marks marks;
  Notes notes;
  Starvations starvations;
  Instant next_round;
  bool only_observed = false;  // then no master has heard of the marks
};

}  // namespace heddle::scheduler::preemption
