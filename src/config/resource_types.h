#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "config/site.h"
#include "model/resources.h"

namespace heddle::config {

// yarn.resource-types, and the units of each.
ResourceTypes read_resource_types(Site& site);

// The least and the most that one container may have, in the whole cluster.
struct AllocationRange {
  Resources minimum;
  Sourced<Resources> maximum;  // the origin is that of the memory
};
AllocationRange read_allocation_range(Site& site, const ResourceTypes& types,
                                      bool allows_zero = false);

// "memory-mb=4g, vcores=2, yarn.io/gpu=1". Amounts that it does not name are those of `unnamed`.
Result<Resources> parse_resources(std::string_view text, const ResourceTypes& types,
                                  Resources unnamed);

// What the site says that a node offers, in the order and units of `types`: from
// yarn.nodemanager.resource-type.*, and yarn.nodemanager.resource.memory-mb and cpu-vcores. An
// amount that is unset, or -1, is empty.
using NodeResources = std::array<std::optional<std::int64_t>, kMaxResourceTypes>;
NodeResources read_node_resources(Site& site, const ResourceTypes& types);

}  // namespace heddle::config
