#pragma once

#include <optional>
#include <string>

#include "model/acl.h"
#include "model/fault.h"
#include "model/queue_names.h"
#include "model/queue_plan.h"

namespace heddle {

// What the rules may know of a submission.
struct Applicant {
  const Principal& principal;
  const std::string& queue;  // "default" counts as naming none
  const std::string& application_name;
};

// The queue that the plan's rules choose, which may have to be made yet. Where no mapping applies,
// that is the one that the user named. Empty if a Fair plan's rules reject the application.
Outcome<std::optional<std::string>> choose_queue(const QueuePlan& plan, const QueueNames& names,
                                                 const Applicant& applicant);

// Whether the choice can depend on the principal's groups.
bool needs_groups(const PlacementPlan& placement);

// Fails if a mapping's target could never be a leaf, whatever its variables stand for.
Result<> check_target(const QueuePlan& plan, const QueueNames& names, const std::string& target);

// A Fair queue's path may leave out the root.
std::string under_root(const std::string& path);

}  // namespace heddle
