#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include "access/kernel.h"
#include "access/policy.h"
#include "base/check.h"
#include "base/unique_fd.h"

namespace heddle::access {
namespace {

struct SocketPair {
  UniqueFd client;
  UniqueFd accepted;
};

using AddressList = std::unique_ptr<addrinfo, decltype(&::freeaddrinfo)>;

AddressList socket_address(const char* host, std::uint16_t port) {
  addrinfo* found = nullptr;
  HEDDLE_CHECK(::getaddrinfo(host, std::to_string(port).c_str(), nullptr, &found) == 0);
  return {found, ::freeaddrinfo};
}

// Empty where the machine lacks the address, as one without IPv6 does.
std::optional<SocketPair> connect_pair(const char* listen_on, const char* dial) {
  const auto own = socket_address(listen_on, 0);
  const UniqueFd listener(::socket(own->ai_family, SOCK_STREAM, 0));
  if (::bind(listener.get(), own->ai_addr, own->ai_addrlen) != 0) {
    return std::nullopt;
  }
  ::listen(listener.get(), 1);
  const auto target = socket_address(dial, own_end(listener.get()).value().port);
  UniqueFd client(::socket(target->ai_family, SOCK_STREAM, 0));
  if (::connect(client.get(), target->ai_addr, target->ai_addrlen) != 0) {
    return std::nullopt;
  }
  return SocketPair{std::move(client), UniqueFd(::accept(listener.get(), nullptr, nullptr))};
}

Policy trusting_everyone() {
  auto site = config::Site::of({{std::string(kTrustedNetworksKey), "0.0.0.0/0, ::/0"}});
  return Policy(site);
}

using Admit = testing::TestWithParam<std::pair<const char*, const char*>>;

TEST_P(Admit, TheKernelNamesALocalCaller) {
  const auto pair = connect_pair(GetParam().first, GetParam().second);
  if (!pair) {
    GTEST_SKIP() << "no IPv6 here";
  }
  const Peer peer = trusting_everyone().admit(pair->accepted.get()).value();
  EXPECT_EQ(peer.uid, ::geteuid());
  EXPECT_TRUE(peer.privileged);
  EXPECT_TRUE(peer.address.is_loopback());
}

TEST_P(Admit, ACallerThatClosedItsSocketIsNeitherRootNorRemote) {
  auto pair = connect_pair(GetParam().first, GetParam().second);
  if (!pair) {
    GTEST_SKIP() << "no IPv6 here";
  }
  pair->client.reset();
  EXPECT_THAT(trusting_everyone().admit(pair->accepted.get()).error().message,
              testing::HasSubstr("cannot say which account"));
}

INSTANTIATE_TEST_SUITE_P(Families, Admit,
                         testing::Values(std::pair{"127.0.0.1", "127.0.0.1"},
                                         std::pair{"127.0.0.9", "127.0.0.9"},
                                         std::pair{"::1", "::1"},
                                         std::pair{"127.0.0.1", "::ffff:127.0.0.1"},
                                         std::pair{"::ffff:127.0.0.1", "127.0.0.1"}));

TEST(Kernel, AListenerOnTheCallersPortIsNotTheCaller) {
  const auto own = socket_address("127.0.0.1", 0);
  const UniqueFd listener(::socket(AF_INET, SOCK_STREAM, 0));
  ASSERT_EQ(::bind(listener.get(), own->ai_addr, own->ai_addrlen), 0);
  ::listen(listener.get(), 1);
  const SocketEnd listening = own_end(listener.get()).value();
  EXPECT_EQ(socket_owner(listening, {listening.address, 1}).value(), std::nullopt);
}

}  // namespace
}  // namespace heddle::access
