#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "node/keep/footprint.h"
#include "node/keep/wish.h"
#include "node/launch/launcher.h"
#include "node/lifecycle/container.h"
#include "node/limits/cgroup.h"
#include "node/localization/downloader.h"
#include "node/logs/aggregation/upload.h"
#include "protocol/master_key.h"

// What one daemon leaves to the next.
namespace heddle::node {

// Which node this is.
struct SavedHome {
  NodeId id;
  std::uint16_t http_port = 0;
  std::uint16_t shuffle_port = 0;
  std::vector<Path> local_folders;
};

enum class KeyKind { kContainer, kNode };

struct SavedApplication {
  std::string user;              // of its first container here
  std::optional<Tenant> tenant;  // once a container has been prepared
  LogTerms logs;
  std::optional<protocol::MasterKey> shuffle_key;
  bool is_finishing = false;
};

// A container that is live, or whose end its master may not have heard of.
struct SavedContainer {
  ContainerReport report;
  bool is_master = false;
  std::optional<Tenant> tenant;  // once it has been prepared
  Wish wish;                     // in its environment
  Retries retries;
  Run run;
  std::optional<Cgroup> group;
  std::optional<Ending> stop_reason;
  bool is_from_earlier_boot = false;
};

struct SavedCopy {
  std::string sharers;
  Copy copy;
  Stored stored;
  bool is_suspect = false;  // it may not be what was downloaded, so no new container gets it
};

// A container's links, each with the number of its copy.
using SavedHold = std::vector<std::pair<Path, std::uint64_t>>;

struct SavedKeeping {
  Tenant tenant;
  Timestamp ended;
  Duration wished{};
  Footprint footprint;
};

struct SavedUpload {
  bool is_settled = false;  // uploaded whole, or left out by the policy
  std::map<FileKey, Sent> sent;
};

// All that a journal holds.
struct Past {
  bool is_whole = false;  // a restart of the machine may have lost its last changes
  std::optional<SavedHome> home;
  std::map<KeyKind, std::vector<protocol::MasterKey>> keys;  // the oldest first
  std::map<AttemptId, protocol::MasterKey> attempt_keys;

  std::map<ApplicationId, SavedApplication> applications;
  std::map<ContainerId, SavedContainer> containers;
  std::map<ContainerId, LaunchContext> contexts;  // of those not known to have been launched
  std::set<std::pair<Timestamp, ContainerId>> used_grants;

  std::map<std::uint64_t, SavedCopy> copies;
  std::map<ContainerId, SavedHold> holds;

  std::map<ContainerId, SavedKeeping> kept;
  std::map<ApplicationId, Duration> keep_commands;

  std::map<ContainerId, SavedUpload> uploads;
  std::map<ApplicationId, Timestamp> logs_closed;
};

}  // namespace heddle::node
