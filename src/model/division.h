#pragma once

#include <string>
#include <vector>

#include "model/queue_plan.h"

namespace heddle {

// What a plan gives one queue of one partition.
struct Portion {
  Resources guarantee;  // in a Fair plan, the steady fair share
  Resources maximum;    // never above the parent's
  Resources minimum;    // in a Fair plan, minResources
};

// One for each of the plan's queues, in a partition of this size.
std::vector<Portion> divide(const QueuePlan& plan, const std::string& label,
                            const Resources& total);

// A Fair plan's instantaneous fair shares: the same division, among the active queues alone.
std::vector<Resources> fair_shares(const QueuePlan& plan, const std::vector<Portion>& portions,
                                   const std::vector<bool>& is_active);

}  // namespace heddle
