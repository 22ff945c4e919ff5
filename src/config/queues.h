#pragma once

#include <cstddef>
#include <optional>

#include "config/site.h"
#include "model/on_demand.h"
#include "model/queue_plan.h"

namespace heddle::config {

inline constexpr std::size_t kMaxQueues = 50'000;

// The queues of the site's scheduler. There is no plan if the site has a problem of any kind, and
// site.verdict() then says why.
//
// For a refresh of the Capacity Scheduler, `in_force` is the plan to be replaced. A queue must then
// be stopped to be removed or to become a parent, and its maximum allocation may not shrink.
// Whether it still holds applications is for the scheduler to see.
std::optional<QueuePlan> read_queue_plan(Site& site, const QueuePlan* in_force = nullptr);

}  // namespace heddle::config
