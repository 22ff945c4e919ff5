#pragma once

#include <vector>

#include "base/pattern.h"
#include "config/site.h"
#include "web/routes.h"

namespace heddle::web {

// Hadoop's patterns for the keys that hold secrets, and the site's own beside them.
std::vector<Pattern> read_secret_keys(config::Site& site);

// /conf: the settings as they are now in `site`, and the defaults of the keys that were read.
void add_conf_route(Routes& routes, const config::Site& site,
                    const std::vector<Pattern>& secret_keys);

}  // namespace heddle::web
