#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "config/site.h"

namespace heddle::config {

enum class Daemon { kManager, kNode };

// The last step of reading a daemon's settings. It fails with all of the site's problems, among
// them keys that ask for protection that we cannot give. Otherwise it logs the warnings, and the
// keys that are meant for this daemon but that nothing has read.
Result<> approve_start(Site& site, Daemon daemon);

// The problems that approve_start() adds.
void reject_lacking_protection(Site& site);

// The keys that approve_start() reports as not honoured.
std::vector<Origin> unhonoured_keys(const Site& site, Daemon daemon);

}  // namespace heddle::config
