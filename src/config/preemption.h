#pragma once

#include "config/site.h"
#include "model/preemption_plan.h"

namespace heddle::config {

inline constexpr const char* kMonitorKey = "yarn.resourcemanager.scheduler.monitor.enable";
inline constexpr const char* kMonitorPoliciesKey =
    "yarn.resourcemanager.scheduler.monitor.policies";
inline constexpr const char* kObserveOnlyKey =
    "yarn.resourcemanager.monitor.capacity.preemption.observe_only";
inline constexpr const char* kFairPreemptionKey = "yarn.scheduler.fair.preemption";

// Whether the Capacity Scheduler preempts, and how.
PreemptionPlan read_preemption(Site& site);

}  // namespace heddle::config
