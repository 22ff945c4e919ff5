#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "base/address.h"
#include "base/result.h"

// What the kernel knows of the other end of a TCP connection, asked over netlink.
namespace heddle::access {

struct SocketEnd {
  IpAddress address;
  std::uint16_t port = 0;
  std::uint32_t interface = 0;  // of a link-local address
};

Result<SocketEnd> own_end(int socket);
Result<SocketEnd> other_end(int socket);

// Whether packets for the address stay on this machine.
Result<bool> is_on_this_machine(const IpAddress& address);

// The owner of the socket that is connected from `from` to `to`, if a process here holds it open.
Result<std::optional<uid_t>> socket_owner(const SocketEnd& from, const SocketEnd& to);

}  // namespace heddle::access
