#pragma once

#include "config/site.h"
#include "model/queue_plan.h"

namespace heddle::config {

// Checks, in each partition, that the capacities of a parent's children go together.
void check_siblings(Site& site, const QueuePlan& plan);

}  // namespace heddle::config
