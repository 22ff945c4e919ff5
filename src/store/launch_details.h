#pragma once

#include <optional>

#include "model/keep_wish.h"
#include "protocol/records.pb.h"

namespace heddle::cluster {

struct LaunchDetails {
  proto::ContainerLaunchContext master;
  std::optional<proto::LogAggregationContext> log_aggregation;
  KeepRequest keep;
};

}  // namespace heddle::cluster
