#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "base/time.h"
#include "model/ids.h"
#include "model/keep_wish.h"
#include "model/resources.h"
#include "model/states.h"

namespace heddle::node {

// What the manager granted, from the container's token. A manager that has restarted learns it
// again from us.
struct Grant {
  ContainerId id;
  std::string user;
  Resources resources;
  std::int32_t priority = 0;
  std::int32_t version = 0;
  std::int64_t allocation_request_id = -1;
  std::string label;
  std::vector<std::string> allocation_tags;
  Timestamp created;
  Timestamp expires;  // if it has not been started by then
  KeepRequest keep;
};

struct ContainerReport {
  Grant grant;
  ContainerState state = ContainerState::kRunning;  // as in YARN, also while it is localized
  std::int32_t exit_status = exit_status::kInvalid;
  std::string diagnostics;
};

// Why a container ended, or is being ended.
struct Ending {
  std::int32_t exit_status = exit_status::kInvalid;
  std::string diagnostics;
};

inline ContainerReport final_report(Grant grant, Ending ending) {
  return {std::move(grant), ContainerState::kComplete, ending.exit_status,
          std::move(ending.diagnostics)};
}

}  // namespace heddle::node
