#pragma once

#include <map>
#include <string>
#include <vector>

#include "access/network.h"
#include "base/result.h"
#include "config/site.h"
#include "model/acl.h"

namespace heddle::access {

// Who may act for whom, and from where: hadoop.proxyuser.NAME.users, .groups and .hosts.
class ProxyUsers {
 public:
  explicit ProxyUsers(config::Site& site);

  [[nodiscard]] Result<> authorize(const std::string& proxy, const IpAddress& from,
                                   const Principal& target) const;

 private:
  struct Rule {
    std::vector<std::string> users;
    std::vector<std::string> groups;
    bool any_host = false;
    std::vector<Network> hosts;
  };

  void read(config::Site& site, std::string_view prefix);
  static void read_hosts(config::Site& site, const std::string& key, Rule& rule);

  std::map<std::string, Rule> rules_;
};

}  // namespace heddle::access
