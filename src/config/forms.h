#pragma once

#include <string_view>

#include "base/result.h"
#include "model/capacity.h"
#include "model/resources.h"

// The ways to write a queue's capacity and its maximum. Spaces and letter case do not count.
namespace heddle::config {

// "25", "25%", "2w", or a vector such as "[memory=8192,vcores=25%,gpu=1w]". A queue gets none of a
// resource that its vector leaves out.
Result<Capacity> parse_capacity(std::string_view text, const ResourceTypes& types);

// "50", "50%", "-1", "c:50%", "c:50%, c:30%", a vector without weights, or a list as below. A
// resource that is left out has the parent's maximum.
Result<Capacity> parse_maximum(std::string_view text, const ResourceTypes& types);

// "8192 mb, 4 vcores", "30% cpu, 50% memory", "vcores=4, memory-mb=50%" or "50%", as Fair files
// have them too. A percentage has the form `percent_form`. Resources that are left out get
// `unnamed`.
Result<Capacity> parse_resource_list(std::string_view text, const ResourceTypes& types,
                                     Quota::Form percent_form, Quota unnamed);

}  // namespace heddle::config
