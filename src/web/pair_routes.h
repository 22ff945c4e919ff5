#pragma once

#include <functional>
#include <optional>

#include "base/address.h"
#include "base/time.h"
#include "web/routes.h"

// What the managers of a pair say of their roles.
namespace heddle::web {

struct StandbyFacts {
  bool reaches_zookeeper = false;
  std::optional<HostPort> leader;  // its web port
};

// These go before the manager's other routes.
void add_leader_routes(Routes& routes, Timestamp started);

// These go last, since they send whatever is left to the leader.
void add_standby_routes(Routes& routes, const std::function<StandbyFacts()>& facts);

}  // namespace heddle::web
