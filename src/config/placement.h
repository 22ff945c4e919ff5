#pragma once

#include "config/site.h"
#include "model/queue_plan.h"

namespace heddle::config {

// The Capacity Scheduler's queue mappings or JSON rules, checked against the plan's queues and
// nurseries.
PlacementPlan read_placement(Site& site, const QueuePlan& plan);

}  // namespace heddle::config
