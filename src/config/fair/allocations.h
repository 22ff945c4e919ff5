#pragma once

#include "config/fair/fields.h"

namespace heddle::config::fair {

// Fills in the plan's queues, nurseries and limits on users, from the elements of <allocations>.
// The plan has its resource types. `largest` is the cluster's maximum allocation.
void read_allocations(Site& site, Fields& file, const Sourced<Resources>& largest, QueuePlan& plan);

}  // namespace heddle::config::fair
