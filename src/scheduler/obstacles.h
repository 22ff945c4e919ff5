#pragma once

#include <optional>
#include <vector>

#include "scheduler/circumstance.h"
#include "scheduler/scheduler.h"

namespace heddle::scheduler {

// All that stands between one ask and its next container, also what it has yet to reach.
struct Obstacles {
  std::vector<Refusal> refusals;  // at least one
  std::vector<Circumstance> circumstances;
  std::optional<PreemptionNote> preemption;
  bool lacks_room = false;  // on the nodes, whatever the limits say
  bool never_fits = false;  // not even if all other work ended
};

// For an ask that wants something. Unlike Scheduler::explain(), it goes over all nodes and
// applications.
Obstacles find_obstacles(const Scheduler& scheduler, AskRef ask, Instant now);

}  // namespace heddle::scheduler
