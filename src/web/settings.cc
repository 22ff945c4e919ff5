#include "web/settings.h"

#include "web/conf.h"

namespace heddle::web {
namespace {

bool read_list_filtering(config::Site& site) {
  constexpr std::string_view kKey = "yarn.webapp.filter-entity-list-by-user";
  const bool is_wanted = site.boolean(kKey, false);
  const bool has_acls = site.boolean("yarn.acl.enable", false);
  if (is_wanted && !has_acls) {
    site.warn(kKey, "this hides nothing while yarn.acl.enable is off");
  }
  return is_wanted && has_acls;
}

}  // namespace

Settings read_settings(config::Site& site, std::string_view prefix) {
  constexpr std::chrono::seconds kSecond(1);
  Settings settings{.known_hosts = site.list(kKnownHostsKey)};
  settings.cookie_lifetime = site.duration("hadoop.http.authentication.token.validity",
                                           settings.cookie_lifetime, kSecond, kSecond);
  settings.cross_origin = CrossOrigin::read(site, prefix);
  settings.secret_keys = read_secret_keys(site);
  settings.filters_lists = read_list_filtering(site);
  return settings;
}

}  // namespace heddle::web
