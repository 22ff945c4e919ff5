#pragma once

#include <string>
#include <vector>

#include "config/site.h"
#include "node/localizer/contract.h"

namespace heddle::node {

// `hadoop fs` gets those of the daemon's variables that containers get: the `whitelist`. Bad
// settings become problems of `site`.
localizer::Rules read_download_rules(config::Site& site, const std::vector<std::string>& whitelist);

}  // namespace heddle::node
