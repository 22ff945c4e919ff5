#pragma once

#include <cstdint>
#include <memory>

#include "access/policy.h"
#include "base/address.h"
#include "base/listening.h"
#include "base/result.h"
#include "web/routes.h"
#include "web/settings.h"

namespace heddle::web {

// An HTTP/1.1 server on a thread of its own. Only requests that pass the Guard reach a route.
class Server {
 public:
  // `address` comes from Policy::listen_address; with port 0 any free port is taken. The policy,
  // and all that the handlers use, must outlive the server.
  static Result<std::unique_ptr<Server>> start(const HostPort& address, Settings settings,
                                               const access::Policy& policy, Routes routes);

  // The same in two steps, for routes that must know the port. Callers wait until serve().
  static Result<std::unique_ptr<Server>> bind(const HostPort& address, Settings settings,
                                              const access::Policy& policy);
  static Result<std::unique_ptr<Server>> bind(ListeningSocket socket, Settings settings,
                                              const access::Policy& policy);
  virtual void serve(Routes routes) = 0;

  // Closes every connection, and waits for its threads.
  virtual ~Server() = default;

  [[nodiscard]] virtual std::uint16_t port() const = 0;
};

}  // namespace heddle::web
