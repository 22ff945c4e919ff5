#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

struct sockaddr;

namespace heddle {

// A host, by name or number, and a port.
struct HostPort {
  std::string host;  // an IPv6 address has no brackets here
  std::uint16_t port = 0;

  auto operator<=>(const HostPort&) const = default;
};

std::string to_string(const HostPort& address);  // "host:8032", "[::1]:8032"

// IPv4 is held in its IPv6 form, ::ffff:a.b.c.d, so that each address has one value.
struct IpAddress {
  std::array<std::uint8_t, 16> bytes{};

  static std::optional<IpAddress> parse(std::string_view text);
  static std::optional<IpAddress> of(const sockaddr& address);

  [[nodiscard]] bool is_v4() const;
  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] bool is_wildcard() const;  // 0.0.0.0 or ::

  auto operator<=>(const IpAddress&) const = default;
};

std::string to_string(const IpAddress& address);

// The addresses of a host, IPv4 first as in Java; never none. A name may block for seconds.
Result<std::vector<IpAddress>> resolve(const std::string& host);

// What this machine calls itself. Nothing is looked up.
std::string host_name();

}  // namespace heddle
