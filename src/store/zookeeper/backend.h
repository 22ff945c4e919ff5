#pragma once

#include <memory>

#include "store/backend.h"
#include "store/zookeeper/election.h"
#include "store/zookeeper/replica.h"

namespace heddle::store {

// The store of the manager that leads. It reads only what the replica lacks. Each of its writes
// has the fence's check in the same transaction.
Result<std::unique_ptr<Backend>, ReadFailure> open_zookeeper(Fence fence, Replica replica);

}  // namespace heddle::store
