#pragma once

#include <sys/types.h>

#include <optional>

#include "base/address.h"

namespace heddle {

// What is known of the other end of a connection before it says anything.
struct Peer {
  IpAddress address;
  std::optional<uid_t> uid;  // from the kernel; present exactly when the peer is on this machine
  bool privileged = false;   // on this machine, as root or as the daemon's own account
};

}  // namespace heddle
