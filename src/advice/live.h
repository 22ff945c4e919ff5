#pragma once

#include <functional>
#include <memory>

#include "cluster/cluster.h"
#include "config/queue_edits.h"
#include "config/site.h"

namespace heddle::advice {

// What advice starts from. Nothing else may use the cluster or the site meanwhile.
struct Live {
  const cluster::Cluster& cluster;
  const config::Site& site;
  std::shared_ptr<const QueuePlan> configured;  // what `site` gave, without the queues on demand
  std::function<bool()> is_out_of_time = [] { return false; };
  config::QueueEdits edits{};  // those that lie over `site`
};

}  // namespace heddle::advice
