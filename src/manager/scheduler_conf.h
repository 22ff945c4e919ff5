#pragma once

#include "manager/services.h"
#include "web/routes.h"

namespace heddle::manager {

void add_scheduler_conf(web::Routes& routes, const Context& context);

}  // namespace heddle::manager
