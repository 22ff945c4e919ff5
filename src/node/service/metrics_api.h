#pragma once

#include "node/health/health.h"
#include "node/lifecycle/containers.h"
#include "web/routes.h"

namespace heddle::node {

struct MetricsTools {
  Executor& owner;
  const Containers& containers;
  const Resources& size;  // as the manager has last set it; for the owner's thread
  const ResourceTypes& types;
  const Monitor& monitor;
  const Disks& disks;
  const Health& health;
};

// /metrics and /jmx.
void add_metrics_routes(web::Routes& routes, const MetricsTools& tools);

}  // namespace heddle::node
