#pragma once

#include <optional>
#include <string>

#include "access/policy.h"
#include "base/address.h"
#include "config/site.h"
#include "view/snapshot.h"
#include "web/routes.h"

namespace heddle::web {

struct ProxySettings {
  std::optional<HostPort> elsewhere;  // a proxy that the site runs apart from the manager
  std::string host;                   // the one from which masters expect to be called
  std::string nameless_user;          // whom a master is told of, for a viewer without a name
  Duration patience{};                // with a master that says nothing
};

// `web_address` is the manager's, as configured.
ProxySettings read_proxy_settings(config::Site& site, const HostPort& web_address);

// /proxy/APP/..., which leads to the pages of that application's master.
void add_proxy(Routes& routes, const view::Source& source, const access::Policy& policy,
               const ProxySettings& settings);

}  // namespace heddle::web
