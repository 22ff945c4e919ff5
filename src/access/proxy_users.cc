#include "access/proxy_users.h"

#include <algorithm>

namespace heddle::access {
namespace {

bool is_listed(const std::vector<std::string>& list, std::string_view name) {
  return std::ranges::find(list, name) != list.end();
}

}  // namespace

ProxyUsers::ProxyUsers(config::Site& site) {
  read(site, "hadoop.proxyuser.");
  read(site, "yarn.resourcemanager.proxyuser.");  // these take the place of the same keys above
}

void ProxyUsers::read(config::Site& site, std::string_view prefix) {
  for (const std::string& key : site.keys_under(prefix)) {
    const auto dot = key.rfind('.');
    if (dot < prefix.size()) {
      continue;
    }
    Rule& rule = rules_[key.substr(prefix.size(), dot - prefix.size())];
    if (key.ends_with(".users")) {
      rule.users = site.list(key);
    } else if (key.ends_with(".groups")) {
      rule.groups = site.list(key);
    } else if (key.ends_with(".hosts")) {
      read_hosts(site, key, rule);
    }
  }
}

void ProxyUsers::read_hosts(config::Site& site, const std::string& key, Rule& rule) {
  const std::vector<std::string> hosts = site.list(key);
  rule.any_host = hosts == std::vector<std::string>{"*"};
  rule.hosts.clear();
  if (rule.any_host) {
    return;
  }
  for (const std::string& host : hosts) {
    if (const auto network = Network::parse(host)) {
      rule.hosts.push_back(*network);
    } else if (host.contains('/')) {
      site.reject(key, fmt::format("'{}' is not a range of addresses such as 10.0.0.0/8", host));
    } else if (site.is_being_checked()) {
      continue;
    } else if (const auto addresses = resolve(host)) {
      for (const IpAddress& address : *addresses) {
        rule.hosts.emplace_back(address);
      }
    } else {
      site.warn(key, addresses.error().message);
    }
  }
}

Result<> ProxyUsers::authorize(const std::string& proxy, const IpAddress& from,
                               const Principal& target) const {
  const auto found = rules_.find(proxy);
  const Rule& rule = found != rules_.end() ? found->second : Rule{};
  const Acl targets{.everyone = is_listed(rule.users, "*") || is_listed(rule.groups, "*"),
                    .users = rule.users,
                    .groups = rule.groups};
  if (!targets.admits(target)) {
    return fail("User: {0} is not allowed to impersonate {1}; see hadoop.proxyuser.{0}.users",
                proxy, target.name);
  }
  const auto holds_caller = [&](const Network& network) { return network.contains(from); };
  if (!rule.any_host && std::ranges::none_of(rule.hosts, holds_caller)) {
    return fail("{0} may not act for others from {1}; see hadoop.proxyuser.{0}.hosts", proxy,
                to_string(from));
  }
  return {};
}

}  // namespace heddle::access
