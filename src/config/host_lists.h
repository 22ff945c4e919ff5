#pragma once

#include "config/site.h"
#include "model/node_plan.h"

namespace heddle::config {

// Installers name an exclude file before there is one. Later, one that is gone would silently let
// every host back in.
enum class MissingExcludeFile { kWarn, kReject };

// The files that yarn.resourcemanager.nodes.include-path and exclude-path name.
HostLists read_host_lists(Site& site, MissingExcludeFile missing);

// The one spelling of a name or an address, with or without a port.
std::string plain_entry(std::string_view text);

// Whether nodes must be looked up to be judged.
bool names_addresses(const HostLists& lists);

// dynamic-resources.xml.
NodeSizes read_node_sizes(Site& site);

}  // namespace heddle::config
