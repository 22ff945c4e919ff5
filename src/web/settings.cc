#include "web/settings.h"

#include "web/conf.h"

namespace heddle::web {

Settings read_settings(config::Site& site, std::string_view prefix) {
  constexpr std::chrono::seconds kSecond(1);
  Settings settings{.known_hosts = site.list(kKnownHostsKey)};
  settings.cookie_lifetime = site.duration("hadoop.http.authentication.token.validity",
                                           settings.cookie_lifetime, kSecond, kSecond);
  settings.cross_origin = CrossOrigin::read(site, prefix);
  settings.secret_keys = read_secret_keys(site);
  return settings;
}

}  // namespace heddle::web
