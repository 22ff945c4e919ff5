#pragma once

#include "config/site.h"
#include "model/queue_plan.h"

namespace heddle::config {

// The FifoScheduler's plan: one queue with no limits, which takes every submission.
QueuePlan read_fifo_plan(Site& site);

}  // namespace heddle::config
