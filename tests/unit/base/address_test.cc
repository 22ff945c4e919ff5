#include "base/address.h"

#include <gtest/gtest.h>

namespace heddle {
namespace {

TEST(IpAddress, HasOneValueForBothFormsOfIpv4) {
  EXPECT_EQ(IpAddress::parse("10.0.0.1"), IpAddress::parse("::ffff:10.0.0.1"));
  EXPECT_EQ(to_string(IpAddress::parse("::ffff:10.0.0.1").value()), "10.0.0.1");
  EXPECT_EQ(to_string(IpAddress::parse("FD00:0::1").value()), "fd00::1");
  EXPECT_FALSE(IpAddress::parse("10.0.0"));
}

TEST(IpAddress, KnowsLoopbackAndWildcards) {
  EXPECT_TRUE(IpAddress::parse("127.9.9.9")->is_loopback());
  EXPECT_TRUE(IpAddress::parse("::1")->is_loopback());
  EXPECT_FALSE(IpAddress::parse("::127.0.0.1")->is_loopback());
  EXPECT_TRUE(IpAddress::parse("0.0.0.0")->is_wildcard());
  EXPECT_TRUE(IpAddress::parse("::")->is_wildcard());
  EXPECT_TRUE(resolve("localhost").value().front().is_loopback());
}

}  // namespace
}  // namespace heddle
