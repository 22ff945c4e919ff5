#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "config/site.h"

namespace heddle::config {

inline constexpr std::string_view kPairKey = "yarn.resourcemanager.ha.enabled";
inline constexpr std::string_view kManagerIdsKey = "yarn.resourcemanager.ha.rm-ids";
inline constexpr std::string_view kOwnIdKey = "yarn.resourcemanager.ha.id";

// Where a manager is, for itself and for those that call it. An address whose origin has no file
// was not configured. Its host is YARN's default, 0.0.0.0, or in a pair that of another port.
struct ManagerAddresses {
  using Port = Sourced<Address> ManagerAddresses::*;

  std::string id;                     // empty unless it is one of a pair
  Sourced<Address> client;            // 8032
  Sourced<Address> scheduler;         // 8030
  Sourced<Address> resource_tracker;  // 8031
  Sourced<Address> admin;             // 8033
  Sourced<Address> web;               // 8088

  // What the manager listens on in place of the hosts above.
  std::optional<Sourced<std::string>> bind_host;
};

// One manager, or with ha.enabled two or more; "pair" stands for any number of those.
struct Managers {
  std::vector<ManagerAddresses> all;  // never none

  // For a pair.
  bool fails_over_by_itself = true;
  Duration zookeeper_timeout = std::chrono::seconds(10);

  [[nodiscard]] bool is_pair() const { return !all.front().id.empty(); }
  [[nodiscard]] const ManagerAddresses* find(std::string_view id) const;
  [[nodiscard]] std::vector<Address> at(ManagerAddresses::Port port) const;
};

// Bad values become problems of `site`.
Managers read_managers(Site& site);

// The one that this process is: that of ha.id, or else the one whose client port's host is this
// machine. While the files are only being checked, any will do.
const ManagerAddresses& find_own_addresses(Site& site, const Managers& managers,
                                           const std::function<bool(const std::string&)>& is_here);

// Of hadoop.zk.NAME and yarn.resourcemanager.zk-NAME, the one that counts.
std::string zookeeper_key(Site& site, std::string_view name);

}  // namespace heddle::config
