#pragma once

#include <optional>
#include <string_view>

#include "base/address.h"

namespace heddle::access {

// A range of addresses.
class Network {
 public:
  // "10.0.0.0/8", "fd00::/8", or one address.
  static std::optional<Network> parse(std::string_view text);

  explicit Network(const IpAddress& only) : base_(only) {}

  // An IPv6 range holds no IPv4 address, not even ::/0.
  [[nodiscard]] bool contains(const IpAddress& address) const;

 private:
  IpAddress base_;
  unsigned prefix_bits_ = 128;
};

}  // namespace heddle::access
