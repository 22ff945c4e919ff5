#pragma once

#include <optional>
#include <string>

#include "config/site.h"

namespace heddle::config {

// Where the manager is, for itself and for those that call it. An address whose origin has no file
// was not configured, and has YARN's default host, 0.0.0.0.
struct ManagerAddresses {
  Sourced<Address> client;            // 8032
  Sourced<Address> scheduler;         // 8030
  Sourced<Address> resource_tracker;  // 8031
  Sourced<Address> admin;             // 8033
  Sourced<Address> web;               // 8088

  // What the manager listens on in place of the hosts above.
  std::optional<Sourced<std::string>> bind_host;
};

ManagerAddresses read_manager_addresses(Site& site);

}  // namespace heddle::config
