#include "config/fifo.h"

#include "config/queue_keys.h"
#include "config/resource_types.h"

namespace heddle::config {

QueuePlan read_fifo_plan(Site& site) {
  QueuePlan plan{.resource_types = read_resource_types(site)};
  const AllocationRange range = read_allocation_range(site, plan.resource_types);
  plan.minimum_allocation = range.minimum;
  plan.maximum_allocation = range.maximum.value;
  plan.maximum_applications.value = kJavaInt.most;
  plan.locality_delay.before_racks = 0;
  plan.placement = {.mappings = {{.target = "root.default"}}, .overrides = true};

  QueueSpec open{.maximum_allocation = range.maximum};
  open.unlabelled.capacity.value = Capacity::share(Ratio::whole());
  open.unlabelled.master_share.value.reset();
  open.other_labels = open.unlabelled;
  open.submit_acl = open.administer_acl = Acl::parse("*");
  open.user_limit_factor.value.reset();
  open.maximum_applications = plan.maximum_applications;
  plan.queues = {open, open};

  QueueSpec& root = plan.queues.front();
  root.name = root.path = "root";
  root.children = {1};
  QueueSpec& only = plan.queues.back();
  only.name = "default";
  only.path = "root.default";
  only.parent = 0;
  return plan;
}

}  // namespace heddle::config
