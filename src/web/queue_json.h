#pragma once

#include <cstddef>

#include "view/snapshot.h"
#include "web/json.h"

namespace heddle::web {

// One queue of the Capacity Scheduler, without its children.
Json queue_json(const view::Snapshot& snapshot, std::size_t index);

}  // namespace heddle::web
