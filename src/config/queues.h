#pragma once

#include <cstddef>
#include <optional>
#include <set>
#include <string>

#include "config/site.h"
#include "model/on_demand.h"
#include "model/queue_plan.h"

namespace heddle::config {

inline constexpr const char* kSchedulerKey = "yarn.resourcemanager.scheduler.class";
inline constexpr std::size_t kMaxQueues = 50'000;

// The queues of the site's scheduler. There is no plan if the site has a problem of any kind, and
// site.verdict() then says why.
//
// For a refresh of the Capacity Scheduler, `in_force` is the plan to be replaced. A queue must then
// be stopped to be removed or to become a parent, and its maximum allocation may not shrink.
// The leaves in `busy` have applications, and must stay.
std::optional<QueuePlan> read_queue_plan(Site& site, const QueuePlan* in_force = nullptr,
                                         const std::set<std::string>& busy = {});

inline constexpr const char* kMaximumPriorityKey = "yarn.cluster.max-application-priority";
std::int32_t read_maximum_priority(Site& site);

}  // namespace heddle::config
