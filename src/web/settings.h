#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/pattern.h"
#include "base/time.h"
#include "config/site.h"
#include "web/cross_origin.h"

namespace heddle::web {

inline constexpr std::string_view kKnownHostsKey = "heddle.security.known-hosts";

struct Settings {
  // The names by which writes and named callers may address us, beside localhost, this machine's
  // name, the name that we listen on and any IP address. A daemon adds the host that it advertises.
  std::vector<std::string> known_hosts;
  Duration cookie_lifetime = std::chrono::hours(10);
  CrossOrigin cross_origin;

  std::vector<Pattern> secret_keys;  // those that /conf hides
  bool filters_lists = false;        // leaves out the applications that the caller may not view

  std::size_t max_body_bytes = 1 << 20;
  std::size_t max_connections = 512;
  std::size_t max_connections_per_peer = 128;  // an address, or on this machine an account

  // For a whole request to come, for its handler, and for the reader to take each piece.
  Duration patience = std::chrono::seconds(30);
  Duration extra_patience{};  // with handlers, where some of them wait for another server
  Duration max_response_time = std::chrono::minutes(10);

  // Asked before a handler's response leaves. If it says no, the connection is closed.
  std::function<bool()> may_answer;
};

// `prefix` is that of the daemon's own keys, such as "yarn.nodemanager".
Settings read_settings(config::Site& site, std::string_view prefix);

}  // namespace heddle::web
