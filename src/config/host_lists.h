#pragma once

#include "config/site.h"
#include "model/node_plan.h"

namespace heddle::config {

// Installers name an exclude file before there is one. Later, one that is gone would silently let
// every host back in.
enum class MissingExcludeFile { kWarn, kReject };

// The files that yarn.resourcemanager.nodes.include-path and exclude-path name.
HostLists read_host_lists(Site& site, MissingExcludeFile missing);

// dynamic-resources.xml.
NodeSizes read_node_sizes(Site& site);

}  // namespace heddle::config
