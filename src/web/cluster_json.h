#pragma once

#include <string>
#include <vector>

#include "view/snapshot.h"
#include "web/json.h"

// Rows in the JSON of Hadoop's ResourceManager. What Heddle does not measure is left out.
namespace heddle::web {

Json resource_json(const Resources& resources, const ResourceTypes& types);

// {"resourceUsagesByPartition": [...]}, in the order of the labels.
Json usage_json(const view::UsageByPartition& usage, const ResourceTypes& types);

Json info_json(const view::Snapshot& snapshot);
Json metrics_json(const view::Snapshot& snapshot);
Json node_json(const view::Snapshot& snapshot, const view::NodeRow& node);

struct ApplicationDetail {
  Timestamp now;
  bool may_view = false;
  std::vector<std::string> left_out;  // names of fields
};

Json application_json(const view::Snapshot& snapshot, const view::ApplicationRow& application,
                      const ApplicationDetail& detail);
Json attempt_json(const view::AttemptRow& attempt, const std::string& user, bool may_view);

// A percentage, with no more digits than Hadoop's single precision gives it.
double percent_of(double fraction);

}  // namespace heddle::web
