#pragma once

#include "base/listening.h"
#include "manager/manager.h"

namespace heddle::manager {

// A manager's five ports. One of a pair keeps them open in either role, so a caller that comes
// while the role changes waits in the kernel, and only a manager that has died refuses connections.
struct Ports {
  static Result<Ports> open(const Addresses& addresses);

  [[nodiscard]] Result<Ports> share() const;
  [[nodiscard]] Addresses addresses() const;

  ListeningSocket client;
  ListeningSocket scheduler;
  ListeningSocket resource_tracker;
  ListeningSocket admin;
  ListeningSocket web;
};

}  // namespace heddle::manager
