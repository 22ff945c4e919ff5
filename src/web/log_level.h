#pragma once

#include "access/policy.h"
#include "web/routes.h"

namespace heddle::web {

// /logLevel, as `yarn daemonlog` calls it. Anyone may ask for a level, and administrators set one.
void add_log_level_routes(Routes& routes, const access::Policy& policy);

}  // namespace heddle::web
