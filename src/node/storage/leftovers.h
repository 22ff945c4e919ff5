#pragma once

#include <cstddef>

#include "base/result.h"
#include "base/time.h"
#include "base/unique_fd.h"
#include "node/storage/disks.h"
#include "node/system/executor.h"

namespace heddle::node {

// Fails if a running node has any of the local directories.
Result<> check_not_in_use(const Disks& disks);

// Takes a local directory over from an earlier run. It ends the containers that still run, waiting
// up to `patience`, and moves all files out of the way for `deleter` to remove. The directory is
// ours while the returned lock lives.
Result<UniqueFd> take_over(const Disks& disks, std::size_t disk, Duration patience,
                           Executor& deleter);

}  // namespace heddle::node
