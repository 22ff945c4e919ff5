#include <gmock/gmock.h>

#include "web/proxy/destinations.h"
#include "web/proxy/sandbox.h"

namespace heddle::web {
namespace {

// Nothing is sent to these addresses.
bool may_call(const char* networks, const char* address, const std::string& master_host = {}) {
  config::Site site = config::Site::of({{std::string(access::kTrustedNetworksKey), networks}});
  return check_destination(access::Policy(site), *IpAddress::parse(address), master_host)
      .has_value();
}

TEST(Proxying, ItCallsOnlyWhereUsersCouldThemselves) {
  EXPECT_TRUE(may_call("", "127.0.0.1"));
  EXPECT_FALSE(may_call("", "203.0.113.9"));
  EXPECT_TRUE(may_call("203.0.113.0/24", "203.0.113.9"));
  EXPECT_FALSE(may_call("203.0.113.0/24", "198.51.100.9"));
  for (const char* address : {"127.0.0.2", "::1", "0.0.0.0", "::", "::ffff:127.0.0.1"}) {
    EXPECT_FALSE(may_call("0.0.0.0/0", address, "203.0.113.9")) << address;
    EXPECT_TRUE(may_call("0.0.0.0/0", address, "127.0.0.1")) << address;
  }
  EXPECT_FALSE(may_call("0.0.0.0/0", "169.254.1.1"));
  EXPECT_FALSE(may_call("::/0", "fe80::1"));
}

TEST(Proxying, TheScriptGoesAfterTheDoctype) {
  EXPECT_EQ(place_for_script("<!DOCTYPE html><p>"), 15);
  EXPECT_EQ(place_for_script("\xef\xbb\xbf\n<!-- > -->\n<!doctype html>"), 30);
  EXPECT_EQ(place_for_script("\xef\xbb\xbf <html><head>"), 3);
  for (const char* start : {"", "<!DOC", "<!DOCTYPE html", "<!-- a long licence"}) {
    EXPECT_EQ(place_for_script(start), std::nullopt) << start;
  }
}

}  // namespace
}  // namespace heddle::web
