#pragma once

#include "node/lifecycle/containers.h"
#include "node/service/log_api.h"

namespace heddle::node {

struct WorkTools {
  Executor& owner;
  const Containers& containers;
  const NodeAddress& node;
  LogTools logs;
  bool filters_lists = false;  // to the applications whose logs the caller may read
};

// GET /ws/v1/node/apps?state=S&user=U
// GET /ws/v1/node/apps/ID
// GET /ws/v1/node/containers
// GET /ws/v1/node/containers/ID
void add_work_routes(web::Routes& routes, const WorkTools& tools);

}  // namespace heddle::node
