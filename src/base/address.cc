#include "base/address.h"

#include <arpa/inet.h>
#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>

namespace heddle {
namespace {

constexpr std::array<std::uint8_t, 12> kV4Prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

IpAddress ip_address_from(const in_addr& v4) {
  IpAddress address;
  std::ranges::copy(kV4Prefix, address.bytes.begin());
  std::memcpy(&address.bytes[kV4Prefix.size()], &v4, sizeof v4);
  return address;
}

IpAddress ip_address_from(const in6_addr& v6) {
  IpAddress address;
  std::memcpy(address.bytes.data(), &v6, sizeof v6);
  return address;
}

}  // namespace

std::string to_string(const HostPort& address) {
  return address.host.contains(':') ? fmt::format("[{}]:{}", address.host, address.port)
                                    : fmt::format("{}:{}", address.host, address.port);
}

std::optional<IpAddress> IpAddress::parse(std::string_view text) {
  if (text.contains('\0')) {
    return std::nullopt;
  }
  const std::string terminated(text);
  if (in_addr v4{}; ::inet_pton(AF_INET, terminated.c_str(), &v4) == 1) {
    return ip_address_from(v4);
  }
  if (in6_addr v6{}; ::inet_pton(AF_INET6, terminated.c_str(), &v6) == 1) {
    return ip_address_from(v6);
  }
  return std::nullopt;
}

std::optional<IpAddress> IpAddress::of(const sockaddr& address) {
  switch (address.sa_family) {
    case AF_INET: return ip_address_from(reinterpret_cast<const sockaddr_in&>(address).sin_addr);
    case AF_INET6: return ip_address_from(reinterpret_cast<const sockaddr_in6&>(address).sin6_addr);
    default: return std::nullopt;
  }
}

bool IpAddress::is_v4() const {
  return std::equal(kV4Prefix.begin(), kV4Prefix.end(), bytes.begin());
}

bool IpAddress::is_loopback() const {
  return is_v4() ? bytes[kV4Prefix.size()] == IN_LOOPBACKNET
                 : *this == ip_address_from(in6addr_loopback);
}

bool IpAddress::is_wildcard() const {
  return *this == ip_address_from(in_addr{}) || *this == IpAddress{};
}

std::string to_string(const IpAddress& address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  const bool v4 = address.is_v4();
  return ::inet_ntop(v4 ? AF_INET : AF_INET6, &address.bytes[v4 ? kV4Prefix.size() : 0],
                     text.data(), text.size());
}

Result<std::vector<IpAddress>> resolve(const std::string& host) {
  if (const auto number = IpAddress::parse(host)) {
    return std::vector{*number};
  }
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int code = ::getaddrinfo(host.c_str(), nullptr, &hints, &found); code != 0) {
    return fail("cannot resolve {}: {}", host, ::gai_strerror(code));
  }
  std::vector<IpAddress> addresses;
  for (const addrinfo* entry = found; entry != nullptr; entry = entry->ai_next) {
    if (const auto address = IpAddress::of(*entry->ai_addr)) {
      addresses.push_back(*address);
    }
  }
  ::freeaddrinfo(found);
  if (addresses.empty()) {
    return fail("cannot resolve {}: it has no IP address", host);
  }
  std::ranges::partition(addresses, &IpAddress::is_v4);
  return addresses;
}

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  ::gethostname(name.data(), HOST_NAME_MAX);
  return name.data();
}

}  // namespace heddle
