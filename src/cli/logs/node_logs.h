#pragma once

#include <chrono>
#include <set>
#include <vector>

#include "cli/logs/selection.h"
#include "cli/node_client.h"

// Logs that are on a node, Heddle's or Hadoop's.
namespace heddle::cli {

struct NodeLogs {
  std::vector<LogLabel> logs;
  std::set<ContainerId> logged;   // those that have any log there, selected or not
  std::set<ContainerId> current;  // these may write more
  bool is_active = false;         // the application may yet start or run containers there
  bool has_answered = true;
};

// What earlier surveys have found of containers.
struct Surveyed {
  std::set<ContainerId> drained;  // these have ended, are read to the end, and need no listing
  std::set<ContainerId> undrained;
};

// Asks all the nodes at once. A node that does not have the application has no logs.
std::vector<HttpResult<NodeLogs>> survey(const std::vector<NodeClient>& nodes,
                                         const LogSelection& selection,
                                         const Surveyed& before = {});

struct Retries {
  int most = 30;  // negative for no end
  Duration pause = std::chrono::seconds(1);
};

// Hands over a part of a log that survey() gave, or what is left of that part. It takes up a
// transfer that breaks off.
HttpResult<> fetch_log(const NodeClient& node, const LogLabel& log, ByteRange range,
                       const Retries& retries, const NodeClient::Sink& sink);

}  // namespace heddle::cli
