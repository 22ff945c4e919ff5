#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "cli/manager_client.h"
#include "protocol/admin.pb.h"

// The parts of rmadmin that manage nodes.
namespace heddle::cli {

// "HOST:PORT MB VCORES [TIMEOUT]", or "HOST:PORT memory-mb=4Gi,vcores=2,... [TIMEOUT]".
Result<proto::UpdateNodeResourceRequest> parse_node_size(const std::vector<std::string>& words);

// A timeout of -1 is none. A client that waits cuts short what the manager has not ended in time.
Result<> decommission_gracefully(ManagerClient& manager, std::int32_t seconds, bool waits);

}  // namespace heddle::cli
