#pragma once

#include <string>

#include "access/policy.h"
#include "node/logs/logs.h"
#include "node/system/executor.h"
#include "web/routes.h"

namespace heddle::node {

struct LogTools {
  Executor& readers;
  const Logs& logs;
  const access::Policy& policy;
  const NodeId& node;
};

// Who is asking: the name that the request gave or else, on this machine, the caller's account.
// Under an unknown Host it is nobody, and empty. These may block on a look-up.
std::string reader_of(const LogTools& tools, const web::Request& request);
[[nodiscard]] bool may_read_logs(const LogTools& tools, const std::string& reader,
                                 const LogRecord& record);

// GET /ws/v1/node/containers/ID/logs
// GET /ws/v1/node/containers/ID/logs/FILE?size=N, or ?offset=N
// GET /ws/v1/node/containerlogs/ID/FILE
// GET /node/containerlogs/ID/USER
// GET /node/containerlogs/ID/USER/FILE?start=N&end=N
void add_log_routes(web::Routes& routes, const LogTools& tools);

}  // namespace heddle::node
