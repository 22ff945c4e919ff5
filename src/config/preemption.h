#pragma once

#include "config/site.h"
#include "model/preemption_plan.h"

namespace heddle::config {

// Whether the Capacity Scheduler preempts, and how.
PreemptionPlan read_preemption(Site& site);

}  // namespace heddle::config
