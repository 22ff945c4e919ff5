#pragma once

#include <cstddef>

#include "base/address.h"
#include "base/result.h"
#include "base/unique_fd.h"

namespace heddle {

// A TCP port that is open. Connections wait in the kernel until somebody accepts them.
struct ListeningSocket {
  // Port 0 takes a free one. The socket does not block, and is closed on exec.
  static Result<ListeningSocket> open(const HostPort& address);

  // Another handle on the same port, which stays open until the last of them has gone.
  [[nodiscard]] Result<ListeningSocket> share() const;

  [[nodiscard]] std::size_t connections_waiting() const;

  UniqueFd fd;
  HostPort address;  // with the port that it got
  bool is_v4 = true;
};

}  // namespace heddle
