#include "config/manager_addresses.h"

#include <algorithm>
#include <array>

namespace heddle::config {
namespace {

struct PortKey {
  ManagerAddresses::Port port;
  std::string_view name;
  std::uint16_t usual;
};

constexpr std::array<PortKey, 5> kPortKeys{{
    {&ManagerAddresses::client, "address", 8032},
    {&ManagerAddresses::scheduler, "scheduler.address", 8030},
    {&ManagerAddresses::resource_tracker, "resource-tracker.address", 8031},
    {&ManagerAddresses::admin, "admin.address", 8033},
    {&ManagerAddresses::web, "webapp.address", 8088},
}};

std::string key_of_manager(std::string_view name, const std::string& id) {
  return fmt::format("yarn.resourcemanager.{}{}{}", name, id.empty() ? "" : ".", id);
}

ManagerAddresses read_one_manager(Site& site, const std::string& id) {
  ManagerAddresses addresses{.id = id};
  for (const auto& [port, name, usual] : kPortKeys) {
    addresses.*port = site.address(key_of_manager(name, id), key_of_manager("hostname", id), usual);
  }
  constexpr std::string_view kBindKey = "yarn.resourcemanager.bind-host";
  if (const auto bind = site.address(kBindKey, "", 0); !bind.origin.file.empty()) {
    addresses.bind_host = {bind.value.host, bind.origin};
  }
  return addresses;
}

// A client's files often name only one port of each manager.
ManagerAddresses read_one_of_pair(Site& site, const std::string& id) {
  ManagerAddresses addresses = read_one_manager(site, id);
  const auto is_configured = [&](const PortKey& key) {
    return !(addresses.*key.port).origin.file.empty();
  };
  const auto* const named = std::ranges::find_if(kPortKeys, is_configured);
  if (named == kPortKeys.end()) {
    site.reject(kManagerIdsKey,
                fmt::format("{} has no address; set {}", id, key_of_manager("hostname", id)));
    return addresses;
  }
  for (const PortKey& key : kPortKeys) {
    if (!is_configured(key)) {
      (addresses.*key.port).value.host = (addresses.*named->port).value.host;
    }
  }
  return addresses;
}

Managers read_pair(Site& site) {
  Managers pair;
  for (const std::string& id : site.list(kManagerIdsKey)) {
    if (pair.find(id) == nullptr) {
      pair.all.push_back(read_one_of_pair(site, id));
    }
  }
  if (pair.all.size() < 2) {
    site.reject(
        site.is_set(kManagerIdsKey) ? kManagerIdsKey : kPairKey,
        fmt::format("failover needs two managers; name them in {}, as in rm1,rm2", kManagerIdsKey));
    return {.all = {read_one_manager(site, "")}};
  }
  pair.fails_over_by_itself =
      site.boolean("yarn.resourcemanager.ha.automatic-failover.enabled", true);
  const Duration timeout = site.duration(zookeeper_key(site, "timeout-ms"), pair.zookeeper_timeout,
                                         Duration(1), Duration(100));
  pair.zookeeper_timeout = std::min<Duration>(timeout, std::chrono::hours(1));
  return pair;
}

}  // namespace

const ManagerAddresses* Managers::find(std::string_view id) const {
  const auto found = std::ranges::find(all, id, &ManagerAddresses::id);
  return found == all.end() ? nullptr : &*found;
}

std::vector<Address> Managers::at(ManagerAddresses::Port port) const {
  std::vector<Address> addresses;
  addresses.reserve(all.size());
  for (const ManagerAddresses& manager : all) {
    addresses.push_back((manager.*port).value);
  }
  return addresses;
}

Managers read_managers(Site& site) {
  return site.boolean(kPairKey, false) ? read_pair(site)
                                       : Managers{.all = {read_one_manager(site, "")}};
}

const ManagerAddresses& find_own_addresses(Site& site, const Managers& managers,
                                           const std::function<bool(const std::string&)>& is_here) {
  const ManagerAddresses& first = managers.all.front();
  if (!managers.is_pair()) {
    return first;
  }
  if (const std::optional<std::string> id = site.text(kOwnIdKey)) {
    const ManagerAddresses* named = managers.find(*id);
    if (named == nullptr) {
      site.reject(kOwnIdKey, fmt::format("\"{}\" is not in {}", *id, kManagerIdsKey));
    }
    return named != nullptr ? *named : first;
  }
  if (site.is_being_checked()) {
    return first;
  }
  std::vector<const ManagerAddresses*> here;
  for (const ManagerAddresses& manager : managers.all) {
    if (is_here(manager.client.value.host)) {
      here.push_back(&manager);
    }
  }
  if (here.size() != 1) {
    site.reject(kManagerIdsKey,
                fmt::format("{} of these managers has an address of this machine; say in {} which "
                            "one this is",
                            here.empty() ? "none" : "more than one", kOwnIdKey));
    return first;
  }
  return *here.front();
}

std::string zookeeper_key(Site& site, std::string_view name) {
  std::string yarns = fmt::format("yarn.resourcemanager.zk-{}", name);
  std::string hadoops = fmt::format("hadoop.zk.{}", name);
  site.note_asked(hadoops);
  return site.text(yarns) ? yarns : hadoops;
}

}  // namespace heddle::config
