#pragma once

#include <string>

#include "model/ids.h"
#include "model/log_status.h"

namespace heddle::node {

// What the manager is told of an application's logs on this node.
struct AggregationReport {
  ApplicationId application;
  LogStatus status = LogStatus::kRunning;
  std::string diagnostics;

  bool operator==(const AggregationReport&) const = default;
};

}  // namespace heddle::node
