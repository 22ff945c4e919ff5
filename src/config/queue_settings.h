#pragma once

#include <optional>
#include <string>

#include "config/queue_keys.h"
#include "model/queue_plan.h"

namespace heddle::config {

// What a queue has if its keys do not say. Queues that are made on demand differ in these.
struct QueueDefaults {
  Capacity capacity = Capacity::share({});
  Capacity label_capacity = Capacity::share({});
  std::string acl = " ";

  // No limit on users or on masters, whatever is set for all queues.
  bool is_unlimited = false;
};

// Reads all of one queue's own settings into `queue`, which has its name and path, and its children
// or `is_empty_parent` if it is a parent. It inherits from `parent`, which is null for the root and
// need not be in the plan. The root starts with the cluster's maximum allocation.
//
// Of `plan`, only the settings for the whole cluster are used. Checks that involve
// siblings are in siblings.h.
void read_queue(const QueueKeys& keys, const QueuePlan& plan, const QueueSpec* parent,
                QueueSpec& queue, const QueueDefaults& defaults = {});

// Empty if the keys do not say.
std::optional<bool> read_stopped(const QueueKeys& keys);

ParallelLimit read_parallel_limit(Site& site, const std::string& key);

}  // namespace heddle::config
