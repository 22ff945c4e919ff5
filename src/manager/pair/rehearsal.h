#pragma once

#include <string>

#include "config/site.h"
#include "store/backend.h"

namespace heddle::manager {

// Fails for what would keep a manager from leading with these files and records, so that a standby
// says so when it is started, and not on the day that it is needed.
Result<> rehearse(config::Site& site, const store::Records& records, const std::string& place);

std::unexpected<Error> unreadable_in_zookeeper(const std::string& place, const std::string& cause);

}  // namespace heddle::manager
