#pragma once

#include "config/site.h"
#include "model/queue_plan.h"

namespace heddle::config {

// Fills in each queue's capacity and maximum capacity, and checks that siblings add up.
void read_capacities(Site& site, QueuePlan& plan);

}  // namespace heddle::config
