#include "hdfs/settings.h"

#include <absl/strings/str_join.h>

#include <array>

#include "base/text.h"
#include "config/site.h"

namespace heddle::hdfs {
namespace {

constexpr std::uint16_t kNameNodePort = 8020;
constexpr std::string_view kDefaultFsKey = "fs.defaultFS";
constexpr std::string_view kHostNamesKey = "dfs.client.use.datanode.hostname";
constexpr std::string_view kProtectionKey = "dfs.data.transfer.protection";
constexpr std::string_view kBlockSizeKey = "dfs.blocksize";
constexpr std::string_view kReplicationKey = "dfs.replication";
constexpr std::string_view kMembersPrefix = "dfs.ha.namenodes.";

template <class Value>
struct Key {
  std::string_view name;
  Value Settings::* member;
};

constexpr std::array<Key<std::int64_t>, 4> kCounts{{
    {"dfs.client.failover.max.attempts", &Settings::failover_retries},
    {"ipc.client.connect.max.retries", &Settings::connect_retries},
    {"dfs.client.max.block.acquire.failures", &Settings::read_retries},
    {"dfs.client.block.write.retries", &Settings::write_retries},
}};

constexpr std::array<Key<Duration>, 7> kTimes{{
    {"ipc.client.connect.timeout", &Settings::connect_timeout},
    {"ipc.client.rpc-timeout.ms", &Settings::call_timeout},
    {"dfs.client.socket-timeout", &Settings::data_timeout},
    {"dfs.client.failover.sleep.base.millis", &Settings::first_failover_pause},
    {"dfs.client.failover.sleep.max.millis", &Settings::longest_failover_pause},
    {"ipc.client.connect.retry.interval", &Settings::connect_pause},
    {"dfs.client.retry.window.base", &Settings::read_pause},
}};

std::string address_key(std::string_view service, std::string_view member) {
  return fmt::format("dfs.namenode.rpc-address.{}.{}", service, member);
}

// Sites' files describe other clusters too, so a flaw here stops only those who use the service.
std::vector<HostPort> read_name_service(config::Site& site, const std::string& members_key) {
  std::vector<HostPort> addresses;
  for (const std::string& member : site.list(members_key)) {
    const std::string key = address_key(members_key.substr(kMembersPrefix.size()), member);
    if (const auto address = config::parse_address(site.text(key, ""), kNameNodePort)) {
      addresses.push_back(*address);
    } else {
      site.warn(members_key, fmt::format("{} is left out, as {} gives no address", member, key));
    }
  }
  return addresses;
}

}  // namespace

Settings read_settings(config::Site& site) {
  Settings settings;
  settings.default_fs = site.text(kDefaultFsKey, settings.default_fs);
  settings.use_data_node_host_names = site.boolean(kHostNamesKey, false);
  settings.transfer_protection = site.text(kProtectionKey, "");
  // Unless the site sets them, these two are the name node's.
  if (site.is_set(kBlockSizeKey)) {
    settings.block_bytes = site.size(kBlockSizeKey, 0);
  }
  if (site.is_set(kReplicationKey)) {
    settings.replication = site.integer(kReplicationKey, 0, {.most = 1 << 30});
  }
  for (const auto& [name, member] : kCounts) {
    settings.*member = site.integer(name, settings.*member, {.most = 1 << 30});
  }
  for (const auto& [name, member] : kTimes) {
    // To Hadoop, zero is "wait for ever", which no daemon should.
    if (const Duration time = site.duration(name, settings.*member); time > Duration::zero()) {
      settings.*member = time;
    }
  }
  for (const std::string& key : site.keys_under(kMembersPrefix)) {
    settings.name_services[key.substr(kMembersPrefix.size())] = read_name_service(site, key);
  }
  return settings;
}

std::string pack(const Settings& settings) {
  std::string word;
  const auto add = [&word](std::string_view key, const auto& value) {
    word += fmt::format("{}={}\n", key, value);
  };
  add(kDefaultFsKey, settings.default_fs);
  add(kHostNamesKey, settings.use_data_node_host_names);
  add(kProtectionKey, settings.transfer_protection);
  add(kBlockSizeKey, settings.block_bytes);
  add(kReplicationKey, settings.replication);
  for (const auto& [name, member] : kCounts) {
    add(name, settings.*member);
  }
  for (const auto& [name, member] : kTimes) {
    add(name, (settings.*member).count());
  }
  for (const auto& [service, addresses] : settings.name_services) {
    std::vector<std::string> members;
    for (const HostPort& address : addresses) {
      members.push_back(std::to_string(members.size()));
      add(address_key(service, members.back()), to_string(address));
    }
    // The comma keeps a service that has no members from counting as unset.
    add(fmt::format("{}{}", kMembersPrefix, service), absl::StrJoin(members, ",") + ",");
  }
  return word;
}

Result<Settings> unpack_settings(std::string_view word) {
  config::Site::Pairs pairs;
  for (const std::string& line : split_list(word, '\n')) {
    const std::size_t equals = line.find('=');
    if (equals == std::string::npos) {
      return fail("\"{}\" is not a setting", printable(line));
    }
    pairs.emplace_back(line.substr(0, equals), line.substr(equals + 1));
  }
  config::Site site = config::Site::of(pairs);
  Settings settings = read_settings(site);
  HEDDLE_TRY(site.verdict());
  return settings;
}

Result<std::vector<HostPort>> name_nodes_of(const std::string& authority,
                                            const Settings& settings) {
  if (authority.empty()) {
    return fail("the URL names no name node, and {} is {}", kDefaultFsKey, settings.default_fs);
  }
  const auto service = settings.name_services.find(authority.substr(0, authority.find(':')));
  if (service == settings.name_services.end()) {
    return std::vector{HEDDLE_TRY(config::parse_address(authority, kNameNodePort))};
  }
  if (service->second.empty()) {
    return fail("{}{} names no name node that has an address", kMembersPrefix, service->first);
  }
  return service->second;
}

}  // namespace heddle::hdfs
