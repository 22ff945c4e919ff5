#pragma once

#include <memory>
#include <vector>

#include "base/histogram.h"
#include "model/statistics.h"
#include "view/snapshot.h"
#include "web/http.h"

namespace heddle::web {

// All that the manager's metrics are made from, as of one moment.
struct ManagerFigures {
  std::shared_ptr<const view::Snapshot> snapshot;
  Statistics statistics;
  Histogram rounds;
};

Response manager_metrics(const Request& request, const ManagerFigures& figures);  // /metrics
Response manager_beans(const Request& request, const ManagerFigures& figures);    // /jmx

// The same for a standby, which has only itself to speak of.
Response standby_metrics();
Response standby_beans(const Request& request);

}  // namespace heddle::web
