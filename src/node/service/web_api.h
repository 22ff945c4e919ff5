#pragma once

#include <cstddef>

#include "access/policy.h"
#include "node/health/health.h"
#include "node/launch/launcher.h"
#include "node/logs/logs.h"
#include "node/settings.h"
#include "node/system/executor.h"
#include "web/routes.h"

namespace heddle::node {

inline constexpr std::size_t kMostLogBytesInReply = std::size_t{1} << 20;

struct WebTools {
  Executor& readers;
  const Logs& logs;
  const access::Policy& policy;
  const Offer& offer;
  const NodeAddress& node;
  const Health& health;
  const LimitSettings& limits;
};

// GET /ws/v1/node/info
// GET /ws/v1/node/containers/ID/logs/FILE?offset=N
// GET /node/containerlogs/ID/USER
// GET /node/containerlogs/ID/USER/FILE?start=N
web::Routes node_routes(const WebTools& tools);

}  // namespace heddle::node
