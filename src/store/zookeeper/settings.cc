#include "store/zookeeper/settings.h"

#include <algorithm>

#include "base/text.h"
#include "config/manager_addresses.h"
#include "config/text_file.h"

namespace heddle::store {
namespace {

constexpr std::string_view kClusterIdKey = "yarn.resourcemanager.cluster-id";

// In the order of ZooKeeper's bits.
constexpr std::string_view kPermissionLetters = "rwcda";

// A value of "@FILE" stands for what the file holds.
std::vector<std::string> read_secret_list(config::Site& site, const std::string& key) {
  const std::string value = site.text(key, "");
  if (!value.starts_with('@')) {
    return split_list(value);
  }
  const Result<std::string> held = config::read_text_file(trim(std::string_view(value).substr(1)));
  if (!held || trim(*held).empty()) {
    site.reject(key, held ? "the file is empty" : held.error().message);
  }
  return split_list(held.value_or(""));
}

std::vector<ZooKeeperSettings::Name> read_credentials(config::Site& site) {
  const std::string key = config::zookeeper_key(site, "auth");
  std::vector<ZooKeeperSettings::Name> credentials;
  for (const std::string& entry : read_secret_list(site, key)) {
    if (const std::size_t colon = entry.find(':'); colon != std::string::npos) {
      credentials.push_back({entry.substr(0, colon), entry.substr(colon + 1)});
    } else {
      site.reject(key, "write each entry as scheme:proof, as in digest:yarn:PASSWORD");
    }
  }
  return credentials;
}

std::optional<ZooKeeperSettings::Right> parse_right(const std::string& entry) {
  const std::size_t first = entry.find(':');
  const std::size_t last = entry.rfind(':');
  if (first == last) {
    return std::nullopt;
  }
  ZooKeeperSettings::Right right{
      {entry.substr(0, first), entry.substr(first + 1, last - first - 1)}};
  for (const char letter : entry.substr(last + 1)) {
    if (!kPermissionLetters.contains(letter)) {
      return std::nullopt;
    }
    right.permissions |= 1 << kPermissionLetters.find(letter);
  }
  return right;
}

std::vector<ZooKeeperSettings::Right> read_acl(config::Site& site, bool has_credentials) {
  const std::string key = config::zookeeper_key(site, "acl");
  std::vector<std::string> entries = read_secret_list(site, key);
  if (entries.empty()) {
    entries = {has_credentials ? "auth::rwcda" : "world:anyone:rwcda"};
  }
  std::vector<ZooKeeperSettings::Right> acl;
  for (const std::string& entry : entries) {
    const auto right = parse_right(entry);
    if (!right) {
      site.reject(key, "write each entry as scheme:id:permissions, as in digest:yarn:HASH:rwcda");
      continue;
    }
    if (right->holder.scheme == "world" && right->permissions != 0) {
      site.warn(key,
                "whoever can reach ZooKeeper has rights to the manager's state, which holds its "
                "keys and the jobs' credentials; set hadoop.zk.auth, and leave out world:anyone");
    }
    acl.push_back(*right);
  }
  return acl;
}

bool is_znode_name(std::string_view name) {
  return !name.empty() && name != "." && name != ".." && !name.contains('/') &&
         printable(name) == name;
}

// Without its last slash, so the root is empty.
std::string read_znode_path(config::Site& site, std::string_view key, std::string_view usual) {
  const std::string written = site.text(key, usual);
  const std::vector<std::string> names = split_list(written, '/');
  if (!written.starts_with('/') || !std::ranges::all_of(names, is_znode_name)) {
    site.reject(key, fmt::format("write a path in ZooKeeper, such as {}", usual));
  }
  std::string path;
  for (const std::string& name : names) {
    path += "/" + name;
  }
  return path;
}

std::string read_servers(config::Site& site) {
  std::string servers;
  for (const std::string& server : site.list(config::zookeeper_key(site, "address"))) {
    // Java's client knows the usual port, and C's does not. A path may follow the last server.
    const std::size_t path = std::min(server.find('/'), server.size());
    const Result<HostPort> address = config::parse_address(server.substr(0, path), 2181);
    if (!address) {
      site.reject(config::zookeeper_key(site, "address"), address.error().message);
      return {};
    }
    servers += fmt::format("{}{}:{}{}", servers.empty() ? "" : ",", address->host, address->port,
                           server.substr(path));
  }
  if (servers.empty()) {
    site.reject(config::kPairKey,
                "a pair keeps its state in ZooKeeper; name the servers in hadoop.zk.address");
  }
  return servers;
}

}  // namespace

std::string ZooKeeperSettings::place() const {
  return fmt::format("{} in ZooKeeper at {}", state_path, servers);
}

ZooKeeperSettings read_zookeeper_settings(config::Site& site, Duration timeout) {
  ZooKeeperSettings read{.servers = read_servers(site),
                         .timeout = timeout,
                         .credentials = read_credentials(site),
                         .cluster_id = site.text(kClusterIdKey, "")};
  read.acl = read_acl(site, !read.credentials.empty());
  if (!is_znode_name(read.cluster_id)) {
    site.reject(site.is_set(kClusterIdKey) ? kClusterIdKey : config::kPairKey,
                fmt::format("a pair needs a name with no slash in {}", kClusterIdKey));
  }
  for (const char* key : {"hadoop.zk.ssl.enabled", "yarn.resourcemanager.zk-client-ssl.enabled"}) {
    if (site.boolean(key, false)) {
      site.reject(key, "Heddle has no TLS to ZooKeeper; set it to false to run without");
    }
  }
  read.election_path =
      fmt::format("{}/{}",
                  read_znode_path(site, "yarn.resourcemanager.ha.automatic-failover.zk-base-path",
                                  "/yarn-leader-election"),
                  read.cluster_id);
  read.state_path = fmt::format(
      "{}/heddle-state-{}",
      read_znode_path(site, "yarn.resourcemanager.zk-state-store.parent-path", "/rmstore"),
      read.cluster_id);

  // ZooKeeper's limit is on a whole request. A site that has raised it gains nothing from more.
  const std::int64_t limit = site.size("yarn.resourcemanager.zk-max-znode-size.bytes",
                                       config::kMegabyte, 1, {.least = 64 << 10});
  read.piece_bytes = std::min(limit, config::kMegabyte) / 2;
  return read;
}

}  // namespace heddle::store
