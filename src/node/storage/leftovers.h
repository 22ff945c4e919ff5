#pragma once

#include <cstddef>
#include <set>

#include "base/result.h"
#include "base/time.h"
#include "base/unique_fd.h"
#include "node/storage/disks.h"
#include "node/system/executor.h"

namespace heddle::node {

// What an earlier run left and this one goes on with, each with all that is below it.
using Spared = std::set<Path>;

// Fails if a running node has any of the local directories.
Result<> check_not_in_use(const Disks& disks);

// Takes a local directory over from an earlier run. It ends the containers whose records are not
// spared, waiting up to `patience`, and moves all that is not spared out of the way for `deleter`
// to remove. The directory is ours while the returned lock lives.
Result<UniqueFd> take_over(const Disks& disks, std::size_t disk, const Spared& spared,
                           Duration patience, Executor& deleter);

}  // namespace heddle::node
