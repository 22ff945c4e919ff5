#pragma once

#include <optional>
#include <string>

#include "access/policy.h"
#include "base/address.h"

// Where the proxy may connect. A user names the address, and must gain nothing from the manager's
// place in the network. These may block on a look-up.
namespace heddle::web {

// `master_host` is that of the master's node, and empty for an unmanaged master.
Result<> check_destination(const access::Policy& policy, const IpAddress& destination,
                           const std::string& master_host);

// Masters serve only the address that the proxy's host has in the site's files.
std::optional<IpAddress> source_for(const IpAddress& destination, const std::string& proxy_host);

}  // namespace heddle::web
