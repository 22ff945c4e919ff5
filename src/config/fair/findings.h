#pragma once

#include <string>
#include <vector>

#include "config/site.h"
#include "model/queue_plan.h"

namespace heddle::config::fair {

enum class Fidelity { kExact, kApproximated, kDropped };

// What convert() makes of one setting.
struct Finding {
  Fidelity fidelity = Fidelity::kExact;
  Origin origin;
  std::string subject;  // the queue, user or rule, if it is for one
  std::string note;
};

// One for each setting of the allocation file, and then each of the site's Fair keys. `plan` was
// read from `site`.
std::vector<Finding> assess(Site& site, const QueuePlan& plan);

// "approximated  fair-scheduler.xml:7: weight (root.etl): <note>"
std::string to_string(const Finding& finding);

}  // namespace heddle::config::fair
