#include "web/proxy/destinations.h"

#include "access/kernel.h"
#include "access/network.h"

namespace heddle::web {
namespace {

bool is_here(const IpAddress& address) {
  return access::is_on_this_machine(address).value_or(false);
}

// Cloud machines find their credentials at such addresses.
bool is_link_local(const IpAddress& address) {
  return access::Network::parse("169.254.0.0/16")->contains(address) ||
         access::Network::parse("fe80::/10")->contains(address);
}

bool runs_here(const std::string& host) {
  if (host.empty()) {
    return false;
  }
  const auto addresses = resolve(host);
  return addresses && is_here(addresses->front());
}

}  // namespace

Result<> check_destination(const access::Policy& policy, const IpAddress& destination,
                           const std::string& master_host) {
  if (destination.is_loopback() || destination.is_wildcard()) {
    // Without trusted networks, every user is on this machine anyway.
    if (policy.has_trusted_networks() && !runs_here(master_host)) {
      return fail("{} is private to the manager's machine, on which the master was not started",
                  to_string(destination));
    }
    return {};
  }
  if (is_link_local(destination)) {
    return fail("{} is a link-local address", to_string(destination));
  }
  if (!policy.is_in_trusted_network(destination) && !is_here(destination)) {
    return fail("{} is not in {}", to_string(destination), access::kTrustedNetworksKey);
  }
  return {};
}

std::optional<IpAddress> source_for(const IpAddress& destination, const std::string& proxy_host) {
  for (const IpAddress& address : resolve(proxy_host).value_or(std::vector<IpAddress>())) {
    const bool can_reach = !address.is_loopback() || is_here(destination);
    if (address.is_v4() == destination.is_v4() && !address.is_wildcard() && can_reach) {
      return address;
    }
  }
  return std::nullopt;
}

}  // namespace heddle::web
