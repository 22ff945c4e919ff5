#include "config/manager_addresses.h"

namespace heddle::config {

ManagerAddresses read_manager_addresses(Site& site) {
  // With it on, the addresses are under other keys, and two managers would both think they lead.
  constexpr std::string_view kHaKey = "yarn.resourcemanager.ha.enabled";
  if (site.boolean(kHaKey, false)) {
    site.reject(kHaKey,
                "Heddle runs one manager: turn this off, and name the manager in "
                "yarn.resourcemanager.hostname");
  }

  const auto read = [&site](std::string_view key, std::uint16_t port) {
    return site.address(key, "yarn.resourcemanager.hostname", port);
  };
  ManagerAddresses addresses{
      .client = read("yarn.resourcemanager.address", 8032),
      .scheduler = read("yarn.resourcemanager.scheduler.address", 8030),
      .resource_tracker = read("yarn.resourcemanager.resource-tracker.address", 8031),
      .admin = read("yarn.resourcemanager.admin.address", 8033),
      .web = read("yarn.resourcemanager.webapp.address", 8088),
  };
  // Where all five are set, the host name has been overridden and not overlooked.
  site.text("yarn.resourcemanager.hostname");

  constexpr std::string_view kBindKey = "yarn.resourcemanager.bind-host";
  if (const auto bind = site.address(kBindKey, "", 0); !bind.origin.file.empty()) {
    addresses.bind_host = {bind.value.host, bind.origin};
  }
  return addresses;
}

}  // namespace heddle::config
