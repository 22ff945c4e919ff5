#include "access/policy.h"

#include <netdb.h>
#include <unistd.h>

#include <algorithm>

#include "access/kernel.h"
#include "base/clock.h"
#include "base/text.h"

namespace heddle::access {
namespace {

constexpr std::string_view kAdminAclKey = "yarn.admin.acl";
constexpr const char* kLoopback = "127.0.0.1";

std::vector<Network> read_trusted_networks(config::Site& site) {
  std::vector<Network> networks;
  for (const std::string& text : site.list(kTrustedNetworksKey)) {
    if (const auto network = Network::parse(text)) {
      networks.push_back(*network);
    } else {
      site.reject(kTrustedNetworksKey,
                  fmt::format("'{}' is not a range of addresses such as 10.0.0.0/8", text));
    }
  }
  return networks;
}

// Sites copy Hadoop's default into their files, so "*" counts no more when it is written out.
std::shared_ptr<const Acl> read_administrators(config::Site& site) {
  Acl acl = site.acl(kAdminAclKey, "*");
  return std::make_shared<const Acl>(acl.everyone ? Acl() : std::move(acl));
}

void require_loopback(config::Site& site, const std::string& host, const Origin& origin) {
  if (site.is_being_checked() && !IpAddress::parse(host)) {
    if (to_lower(host) != "localhost") {
      site.warn(origin.key,
                fmt::format("unless {} is a loopback address, which was not looked up, the daemon "
                            "will not start: list the networks that you trust in {}",
                            host, kTrustedNetworksKey));
    }
    return;
  }
  const auto addresses = resolve(host);
  if (addresses && addresses->front().is_loopback()) {
    return;
  }
  config::Problem problem{
      origin, fmt::format("{} is not a loopback address. Whoever can reach this daemon can run "
                          "commands, so to listen there, first list the networks that you trust "
                          "in {}",
                          host, kTrustedNetworksKey)};
  // One host name stands behind several ports.
  if (std::ranges::find(site.problems(), problem) == site.problems().end()) {
    site.reject(std::move(problem));
  }
}

// Its full name if it has one, as in YARN.
std::string machine_name() {
  std::string name = host_name();
  const addrinfo hints{.ai_flags = AI_CANONNAME};
  addrinfo* found = nullptr;
  if (::getaddrinfo(name.c_str(), nullptr, &hints, &found) != 0) {
    return name;
  }
  const std::string full_name = found->ai_canonname;
  ::freeaddrinfo(found);
  return full_name.starts_with("localhost") ? name : full_name;
}

// Names end up in paths, lists, logs and scripts.
Result<> check_name(const std::string& name) {
  const auto is_unfit = [](unsigned char byte) {
    return byte < ' ' || byte == 0x7f || byte == '/';
  };
  if (name.empty()) {
    return fail("the caller gave no user name");
  }
  if (name.size() > kMaxNameBytes || name == "." || name == ".." ||
      std::ranges::any_of(name, is_unfit)) {
    return fail(
        "a user name has at most {} bytes and no '/' or control character, and is not '.' "
        "or '..'",
        kMaxNameBytes);
  }
  return {};
}

}  // namespace

Policy::Policy(config::Site& site, Account daemon)
    : daemon_(std::move(daemon)),
      looks_up_hosts_(!site.is_being_checked()),
      trusted_(read_trusted_networks(site)),
      administrators_(read_administrators(site)),
      groups_(site),
      proxy_users_(std::make_shared<const ProxyUsers>(site)) {}

Result<> Policy::refresh_administrators(config::Site& site) {
  auto administrators = read_administrators(site);
  HEDDLE_TRY(site.verdict());
  administrators_ = std::move(administrators);
  return {};
}

Result<> Policy::refresh_proxy_users(config::Site& site) {
  auto proxy_users = std::make_shared<const ProxyUsers>(site);
  HEDDLE_TRY(site.verdict());
  proxy_users_ = std::move(proxy_users);
  return {};
}

HostPort Policy::listen_address(config::Site& site, const Sourced<config::Address>& address,
                                const std::optional<Sourced<std::string>>& bind_host) const {
  HostPort chosen{bind_host ? bind_host->value : address.value.host, address.value.port};
  if (has_trusted_networks()) {
    return chosen;
  }
  const bool is_configured = !address.origin.file.empty();
  if (is_configured) {
    require_loopback(site, address.value.host, address.origin);
  }
  if (bind_host) {
    require_loopback(site, bind_host->value, bind_host->origin);
  } else if (!is_configured) {
    chosen.host = kLoopback;
  }
  return chosen;
}

std::string Policy::advertised_host(const config::Address& address) const {
  if (const auto number = IpAddress::parse(address.host); !number || !number->is_wildcard()) {
    return address.host;
  }
  return has_trusted_networks() && looks_up_hosts_ ? machine_name() : "localhost";
}

bool Policy::is_in_trusted_network(const IpAddress& address) const {
  return std::ranges::any_of(trusted_,
                             [&](const Network& network) { return network.contains(address); });
}

Result<Peer> Policy::admit(int socket) const {
  const SocketEnd caller = HEDDLE_TRY(other_end(socket));
  const auto owner = HEDDLE_TRY(socket_owner(caller, HEDDLE_TRY(own_end(socket))));
  if (owner) {
    // Had the connection been reset meanwhile, that could have been a newer one's socket.
    HEDDLE_TRY(other_end(socket));
    return Peer{caller.address, owner, *owner == 0 || *owner == daemon_.uid};
  }
  // A local account must not pass for a trusted machine by closing its socket early.
  if (HEDDLE_TRY(is_on_this_machine(caller.address))) {
    return fail("the kernel cannot say which account on this machine is calling");
  }
  if (!is_in_trusted_network(caller.address)) {
    return fail("{} is not in {}", to_string(caller.address), kTrustedNetworksKey);
  }
  return Peer{caller.address, std::nullopt, false};
}

Result<> Policy::believe(const Peer& peer, const std::string& name,
                         const std::string& real_name) const {
  HEDDLE_TRY(check_name(name));
  if (!real_name.empty()) {
    HEDDLE_TRY(check_name(real_name));
  }
  if (peer.privileged) {
    return {};
  }
  if (peer.uid) {
    return believe_local(peer, name, real_name);
  }
  return real_name.empty()
             ? Result<>()
             : proxy_users_.load()->authorize(real_name, peer.address, principal(name));
}

Result<> Policy::believe_local(const Peer& peer, const std::string& name,
                               const std::string& real_name) const {
  const auto account = find_account(*peer.uid);
  if (!account) {
    return fail("the caller has uid {}, which is no account on this machine", *peer.uid);
  }
  if (!real_name.empty() && real_name != account->name) {
    return fail("the caller is the account {}, not {}", account->name, real_name);
  }
  if (name == account->name) {
    return {};
  }
  return proxy_users_.load()->authorize(account->name, peer.address, principal(name));
}

Result<> Policy::may_register_node(const Peer& peer) const {
  if (peer.uid && !peer.privileged) {
    return fail("on this machine only root and {}, the manager's account, may act as a node",
                daemon_.name);
  }
  return {};
}

Result<> Policy::may_submit(const Peer& peer) const {
  if (daemon_.uid != 0 && !peer.privileged && !has_trusted_networks()) {
    return fail(
        "this daemon is not root, so every job would run as {}. It takes jobs from other "
        "accounts only when {} is set",
        daemon_.name, kTrustedNetworksKey);
  }
  return {};
}

Principal Policy::principal(const std::string& name) const {
  return {name, groups_.of(name, steady_now())};
}

bool Policy::knows_groups(const std::string& name) const {
  return groups_.knows(name, steady_now());
}

bool Policy::is_administrator(const std::string& name) const {
  if (name == "root" || name == daemon_.name) {
    return true;
  }
  const std::shared_ptr<const Acl> acl = administrators_;
  return acl->admits(acl->groups.empty() ? Principal{name, {}} : principal(name));
}

Result<> Policy::may_administer(const std::string& name) const {
  if (!is_administrator(name)) {
    return fail(
        "User {} is not an administrator: those are root, the daemon's account, and the "
        "users and groups named in {}, where \"*\" does not count",
        name, kAdminAclKey);
  }
  return {};
}

}  // namespace heddle::access
