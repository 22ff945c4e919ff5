#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "base/time.h"
#include "node/logs/aggregation/remote.h"

namespace heddle::node {

struct AggregationSettings {
  RemoteLogs remote;
  std::string root_owner;  // the node's own name on HDFS
  std::string root_group;  // for a remote directory that the node makes; empty for its own group
  bool compresses = false;
  Duration roll_interval{};  // zero for none
  std::size_t most_rolled_files = 30;
  std::string policy;
  std::string policy_parameters;
  int threads = 8;

  // Where uploaded logs are served. Either may be empty.
  std::string server_pages;
  std::string server_service;
};

struct LogSettings {
  Duration retention = std::chrono::hours(3);  // without aggregation
  std::int64_t tail_bytes = 4096;
  std::string nameless_user = "dr.who";  // whom a caller from another machine counts as
  std::optional<AggregationSettings> aggregation;
};

LogSettings read_log_settings(config::Site& site);

}  // namespace heddle::node
