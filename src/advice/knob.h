#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "advice/change.h"
#include "advice/live.h"
#include "scheduler/obstacles.h"

namespace heddle::advice {

// One kind of change, in degrees. A higher level is more of a change.
struct Knob {
  std::string name;
  std::int64_t least = 0;
  std::int64_t most = 0;
  std::function<Changes(std::int64_t level)> at;
};

using Knobs = std::vector<Knob>;

// Both give what might remove the obstacles of an ask, the mildest first. The obstacles may be
// those that were met in a trial. A knob's levels always start from the live cluster.
Knobs setting_knobs(const Live& live, scheduler::AskRef ask, const scheduler::Obstacles& obstacles);
Knobs cluster_knobs(const Live& live, scheduler::AskRef ask, const scheduler::Obstacles& obstacles);

// The unhealthy nodes of the ask's partition that are large enough for it, in the order of their
// ids.
std::vector<const cluster::Node*> unhealthy_nodes_for(const cluster::Cluster& cluster,
                                                      scheduler::AskRef ask);

}  // namespace heddle::advice
