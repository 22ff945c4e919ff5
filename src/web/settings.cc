#include "web/settings.h"

namespace heddle::web {

Settings read_settings(config::Site& site) {
  constexpr std::chrono::seconds kSecond(1);
  Settings settings{.known_hosts = site.list(kKnownHostsKey)};
  settings.cookie_lifetime = site.duration("hadoop.http.authentication.token.validity",
                                           settings.cookie_lifetime, kSecond, kSecond);
  return settings;
}

}  // namespace heddle::web
