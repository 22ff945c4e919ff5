// `heddle list-keys`: what the daemons would ask of a site's files. docs/keys.md is made from it.

#include "cli/command.h"
#include "cli/invoked_site.h"
#include "config/start.h"
#include "manager/manager.h"
#include "node/node.h"
#include "web/json.h"

namespace heddle::cli {
namespace {

// Each key has its default, or null if it has none or several.
Result<web::Json> keys_asked_by(void (*read)(config::Site&), config::Site site) {
  site.begin_check();
  read(site);
  config::reject_lacking_protection(site);
  HEDDLE_TRY(site.verdict());
  web::Json keys;
  for (const std::string& key : site.end_check()) {
    const auto found = site.defaults().find(key);
    const bool has_default = found != site.defaults().end() && found->second;
    keys[key] = has_default ? web::Json(*found->second) : web::Json();
  }
  return keys;
}

}  // namespace

Action list_keys_command(CLI::App& /*command*/) {
  return [](const Invocation& invocation) -> Result<int> {
    const config::Site site = load_site(invocation);
    web::Json daemons;
    daemons["manager"] = HEDDLE_TRY(keys_asked_by(manager::Manager::vet, site));
    daemons["node"] = HEDDLE_TRY(keys_asked_by(node::Node::vet, site));
    fmt::print("{}\n", web::to_text(daemons));
    return 0;
  };
}

}  // namespace heddle::cli
