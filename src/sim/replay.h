#pragma once

#include <functional>
#include <memory>

#include "model/queue_plan.h"
#include "sim/results.h"
#include "sim/workload.h"

namespace heddle::sim {

struct ReplayHooks {
  // For placement rules that go by groups.
  std::function<Principal(const std::string& user)> principal_of;

  // Called often, with the time so far and the number of jobs that have ended.
  std::function<void(Duration, std::int64_t)> report_progress = [](Duration, std::int64_t) {};
};

// Runs a workload on the real core, under a fake clock. Masters answer at once, and containers
// start at once, so all waiting is the scheduler's.
Results replay(const Workload& workload, std::shared_ptr<const QueuePlan> plan,
               const ReplayHooks& hooks);

}  // namespace heddle::sim
