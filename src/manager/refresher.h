#pragma once

#include <memory>
#include <mutex>

#include "config/site.h"
#include "manager/owner.h"
#include "model/queue_plan.h"

namespace heddle::manager {

// Reads the queues again, one refresh at a time, so that each is checked against the plan that it
// really replaces. Any thread but the owner's may call it.
class Refresher {
 public:
  Refresher(Owner& owner, config::Site site, std::shared_ptr<const QueuePlan> plan)
      : owner_(owner), site_(std::move(site)), in_force_(std::move(plan)) {}

  // Blocks while it reads the files. After an error the old plan stays in force.
  Result<> refresh();

 private:
  Owner& owner_;
  std::mutex mutex_;
  config::Site site_;
  std::shared_ptr<const QueuePlan> in_force_;
};

}  // namespace heddle::manager
