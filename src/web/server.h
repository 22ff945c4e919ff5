#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "access/policy.h"
#include "base/address.h"
#include "base/result.h"
#include "base/time.h"
#include "config/site.h"
#include "web/routes.h"

namespace heddle::web {

struct Settings {
  // The names by which writes may address us, beside localhost, this machine's name, the name that
  // we listen on and any IP address. A daemon adds the host that it advertises.
  std::vector<std::string> known_hosts;
  Duration cookie_lifetime = std::chrono::hours(10);

  std::uint32_t max_header_bytes = 64 << 10;
  std::size_t max_body_bytes = 1 << 20;
  std::size_t max_connections = 512;
  std::size_t max_connections_per_peer = 128;  // an address, or on this machine an account

  // For a whole request to come, for its handler, and for the reader to take each piece.
  Duration patience = std::chrono::seconds(30);
  Duration max_response_time = std::chrono::minutes(10);
};

Settings read_settings(config::Site& site);

// An HTTP/1.1 server on a thread of its own. Only requests that pass the Guard reach a route.
class Server {
 public:
  // `address` comes from Policy::listen_address; with port 0 any free port is taken. The policy,
  // and all that the handlers use, must outlive the server.
  static Result<std::unique_ptr<Server>> start(const HostPort& address, Settings settings,
                                               const access::Policy& policy, Routes routes);

  // Closes every connection, and waits for the thread.
  virtual ~Server() = default;

  [[nodiscard]] virtual std::uint16_t port() const = 0;
};

}  // namespace heddle::web
