#pragma once

#include <optional>
#include <string>

#include "config/manager_addresses.h"
#include "store/zookeeper/settings.h"

namespace heddle::manager {

struct PairSettings {
  config::Managers managers;
  std::string own_id;
  store::ZooKeeperSettings zookeeper;
};

// Which of the site's managers this one is. Bad values become problems of `site`.
const config::ManagerAddresses& own_addresses(config::Site& site, const config::Managers& managers);

// Empty unless ha.enabled is set.
std::optional<PairSettings> read_pair_settings(config::Site& site);

}  // namespace heddle::manager
