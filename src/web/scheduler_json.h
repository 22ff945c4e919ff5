#pragma once

#include <memory>

#include "view/snapshot.h"
#include "web/http.h"

namespace heddle::web {

// The Capacity Scheduler's tree of queues in Hadoop's JSON, written a queue at a time.
Response scheduler_response(std::shared_ptr<const view::Snapshot> snapshot);

}  // namespace heddle::web
