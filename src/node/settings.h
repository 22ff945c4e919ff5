#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "access/policy.h"
#include "base/address.h"
#include "config/site.h"
#include "model/resources.h"
#include "node/health/disk_rules.h"
#include "node/journal/recovery.h"
#include "node/keep/rules.h"
#include "node/launch/launcher.h"
#include "node/limits/settings.h"
#include "node/localization/cache.h"
#include "node/localization/downloader.h"
#include "node/logs/settings.h"
#include "node/machine.h"

namespace heddle::node {

// What a node offers to the manager.
struct Offer {
  ResourceTypes types;
  Resources resources;
  Machine machine;
  bool is_measured = false;  // some of it was not configured
};

struct Settings {
  std::string host;  // as told to others
  HostPort listen;
  HostPort web_listen;
  std::vector<HostPort> managers;  // one, or those of a pair
  std::vector<HostPort> managers_for_clients;
  std::vector<HostPort> managers_for_browsers;
  bool keep_containers_on_resync = true;
  Duration label_resync{};  // between two reports of a label that has not changed
  Offer offer;
  std::vector<Path> local_folders;
  std::vector<Path> log_folders;
  Duration kill_patience{};  // for a supervisor to exit, once it has been told to stop
  Duration least_retry_pause{};
  LaunchSettings launch;
  LimitSettings limits;
  DiskRules disk_rules;
  KeepRules keep_rules;
  localizer::Rules download;
  CacheSettings cache;
  LogSettings logs;
  RecoverySettings recovery;
};

// Bad settings become problems of `site`.
Settings read_settings(config::Site& site, const access::Policy& policy, const Machine& machine);

}  // namespace heddle::node
