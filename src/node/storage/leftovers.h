#pragma once

#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "base/unique_fd.h"
#include "node/storage/disks.h"
#include "node/system/executor.h"

namespace heddle::node {

// Takes the local directories over from an earlier run, and fails if a running node has them. It
// ends the containers that still run, waiting up to `patience`, and moves all files out of the way
// for `deleter` to remove. The directories are ours while the returned locks live.
Result<std::vector<UniqueFd>> take_over(const Disks& disks, Duration patience, Executor& deleter);

}  // namespace heddle::node
