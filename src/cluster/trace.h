#pragma once

#include <cstdint>
#include <string>

#include "base/time.h"
#include "model/ids.h"
#include "model/resources.h"

namespace heddle::cluster {

// One step of the workload, for a recording. Each kind uses the fields that are named beside it.
struct TraceEvent {
  enum class Kind {
    kSubmitted,  // user, queue, priority, and the master's size (none if unmanaged) and label
    kMasterStarted,
    kWanted,       // priority, request_id, size, label, and the count that is now wanted
    kGranted,      // priority, request_id, size, label, container
    kEnded,        // container
    kInterrupted,  // container: the cluster stopped it, so its master will ask again
    kFinished,
  };

  Kind kind = Kind::kSubmitted;
  Timestamp time;
  ApplicationId application;
  std::string user;
  std::string queue;
  std::string label;
  Resources size;
  std::int32_t priority = 0;
  std::int64_t request_id = -1;
  std::int32_t count = 0;
  ContainerId container;
};

}  // namespace heddle::cluster
