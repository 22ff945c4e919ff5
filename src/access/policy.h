#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "access/accounts.h"
#include "access/groups.h"
#include "access/network.h"
#include "access/proxy_users.h"
#include "base/address.h"
#include "base/peer.h"
#include "base/result.h"
#include "config/site.h"
#include "model/acl.h"

namespace heddle::access {

inline constexpr std::string_view kTrustedNetworksKey = "heddle.security.trusted-networks";
inline constexpr std::size_t kMaxNameBytes = 255;

// Who is let in, over RPC and HTTP alike. A daemon has one, and any thread may ask it. The text of
// a refusal is meant for the caller.
class Policy {
 public:
  // Bad settings become problems of `site`.
  explicit Policy(config::Site& site, Account daemon = current_account());

  [[nodiscard]] bool has_trusted_networks() const { return !trusted_.empty(); }
  [[nodiscard]] bool is_in_trusted_network(const IpAddress& address) const;
  [[nodiscard]] const Account& daemon() const { return daemon_; }

  // What to bind for a configured address. Without trusted networks that is loopback, and an
  // address that asks for anything else becomes a problem of `site`.
  HostPort listen_address(config::Site& site, const Sourced<config::Address>& address,
                          const std::optional<Sourced<std::string>>& bind_host) const;

  // The host to tell others for that address: as configured, or in place of a wildcard, this
  // machine's name ("localhost" without trusted networks).
  [[nodiscard]] std::string advertised_host(const config::Address& address) const;

  // Who is at the other end of a TCP socket that was just accepted, if they may talk to us at all.
  [[nodiscard]] Result<Peer> admit(int socket) const;

  // Whether the peer may go by `name`. `real_name` is set if it says that it acts for `name`.
  // A name that passes is safe as one part of a path.
  [[nodiscard]] Result<> believe(const Peer& peer, const std::string& name,
                                 const std::string& real_name = {}) const;

  [[nodiscard]] Result<> may_register_node(const Peer& peer) const;

  // Fails where the peer's job would run with the daemon's own rights.
  [[nodiscard]] Result<> may_submit(const Peer& peer) const;

  // The rest take a name that has been believed. They may block on a look-up of its groups.
  [[nodiscard]] Principal principal(const std::string& name) const;
  [[nodiscard]] bool is_administrator(const std::string& name) const;
  [[nodiscard]] Result<> may_administer(const std::string& name) const;

  // Whether those can answer without one.
  [[nodiscard]] bool knows_groups(const std::string& name) const;
  [[nodiscard]] bool has_administrator_groups() const {
    return !administrators_.load()->groups.empty();
  }

  // Each name's groups will be looked up afresh.
  void forget_groups() const { groups_.forget(); }

  // These take over the keys of a site that has been read anew. After an error nothing changes.
  Result<> refresh_administrators(config::Site& site);
  Result<> refresh_proxy_users(config::Site& site);

 private:
  [[nodiscard]] Result<> believe_local(const Peer& peer, const std::string& name,
                                       const std::string& real_name) const;

  Account daemon_;
  bool looks_up_hosts_;
  std::vector<Network> trusted_;
  std::atomic<std::shared_ptr<const Acl>> administrators_;
  Groups groups_;
  std::atomic<std::shared_ptr<const ProxyUsers>> proxy_users_;
};

}  // namespace heddle::access
