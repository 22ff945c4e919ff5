#include "manager/pair/settings.h"

#include <algorithm>

#include "access/kernel.h"

namespace heddle::manager {
namespace {

bool names_this_machine(const std::string& host) {
  return std::ranges::any_of(
      resolve(host).value_or(std::vector<IpAddress>()),
      [](const IpAddress& address) { return access::is_on_this_machine(address).value_or(false); });
}

}  // namespace

const config::ManagerAddresses& own_addresses(config::Site& site,
                                              const config::Managers& managers) {
  return config::find_own_addresses(site, managers, names_this_machine);
}

std::optional<PairSettings> read_pair_settings(config::Site& site) {
  const config::Managers managers = config::read_managers(site);
  if (!managers.is_pair()) {
    return std::nullopt;
  }
  // Hadoop has no elector but the embedded one. Heddle keeps out those of either kind.
  site.boolean("yarn.resourcemanager.ha.automatic-failover.embedded", true);
  site.boolean("yarn.resourcemanager.ha.curator-leader-elector.enabled", false);
  return PairSettings{managers, own_addresses(site, managers).id,
                      store::read_zookeeper_settings(site, managers.zookeeper_timeout)};
}

}  // namespace heddle::manager
