#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "check/report.h"
#include "config/site.h"
#include "model/queue_plan.h"

namespace heddle::check {

inline constexpr std::int64_t kAssumedNodes = 10;
inline constexpr std::int64_t kMaxNodes = 1'000'000;

// What the operator says of one partition.
struct GivenSize {
  std::optional<std::int64_t> nodes;  // each as the site's files describe a node
  std::string amounts;                // "memory-mb=512g,vcores=128"; these count before the nodes
};
using GivenSizes = std::map<std::string, GivenSize>;  // by label

// The default partition and each that the queues or `given` name, with sizes and no queues.
Result<std::vector<Partition>> size_partitions(config::Site& site, const QueuePlan& plan,
                                               const GivenSizes& given);

}  // namespace heddle::check
