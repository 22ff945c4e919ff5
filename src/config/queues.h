#pragma once

#include <cstddef>
#include <optional>

#include "config/site.h"
#include "model/queue_plan.h"

namespace heddle::config {

inline constexpr std::size_t kMaxQueues = 50'000;
inline constexpr std::size_t kMaxQueueDepth = 32;  // the root counts

// The Capacity Scheduler's queues, for a start and for a refresh alike. There is no plan if the
// site has a problem of any kind, and site.verdict() then says why. Whether a plan may take the
// place of the one in force is for the scheduler to say.
std::optional<QueuePlan> read_queue_plan(Site& site);

}  // namespace heddle::config
