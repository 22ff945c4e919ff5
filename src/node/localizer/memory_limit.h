#pragma once

#include "base/result.h"
#include "node/localizer/contract.h"

namespace heddle::node::localizer {

// The localizer is in no container, and takes in whatever a server or an archive gives. Past this
// limit, which grows with the entries that the site allows, its allocations fail.
Result<> limit_memory(const Rules& rules);

// For a child that is about to become another program.
void lift_memory_limit();

}  // namespace heddle::node::localizer
