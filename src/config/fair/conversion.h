#pragma once

#include <string>
#include <vector>

#include "config/site.h"
#include "model/origin.h"
#include "model/queue_plan.h"

namespace heddle::config::fair {

struct Conversion {
  Site::Pairs capacity_scheduler;
  Site::Pairs yarn_site;  // only the keys that change
};

// The Capacity Scheduler's settings that come nearest to a Fair plan.
Conversion convert(const QueuePlan& plan);

// How a maximum is written under a parent. No form mixes amounts with shares of the cluster.
struct WrittenMaximum {
  std::string text;
  bool is_exact = true;
};
WrittenMaximum write_maximum(const Capacity& maximum, const ResourceTypes& types,
                             bool is_parent_capped);

// Whether any queue would ever take containers back.
bool ever_preempts(const QueuePlan& plan);

}  // namespace heddle::config::fair
