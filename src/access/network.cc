#include "access/network.h"

#include "base/text.h"

namespace heddle::access {

std::optional<Network> Network::parse(std::string_view text) {
  const auto slash = text.find('/');
  const std::string_view host = trim(text.substr(0, slash));
  const auto base = IpAddress::parse(host);
  if (!base) {
    return std::nullopt;
  }
  Network network(*base);
  if (slash != std::string_view::npos) {
    const unsigned width = host.contains(':') ? 128 : 32;
    const auto bits = parse_number<unsigned>(trim(text.substr(slash + 1)));
    if (!bits || *bits > width) {
      return std::nullopt;
    }
    network.prefix_bits_ -= width - *bits;
  }
  return network;
}

bool Network::contains(const IpAddress& address) const {
  for (unsigned bit = 0; bit < prefix_bits_; ++bit) {
    if (((address.bytes[bit / 8] ^ base_.bytes[bit / 8]) & (0x80U >> (bit % 8))) != 0) {
      return false;
    }
  }
  return address.is_v4() == base_.is_v4();
}

}  // namespace heddle::access
