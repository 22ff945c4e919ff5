#pragma once

#include "config/site.h"
#include "model/queue_plan.h"

namespace heddle::config {

// Gives a nursery to each managed parent, and to each with auto-queue-creation-v2. The queues'
// own settings have been read.
void read_nurseries(Site& site, QueuePlan& plan);

}  // namespace heddle::config
