#pragma once

#include "node/system/executor.h"

namespace heddle::node {

// The node's threads, beside those that serve its ports.
struct Threads {
  Executor owner{1};      // owns the state of containers, caches and the link to the manager
  Executor workers{4};    // block on disks and accounts while a container waits
  Executor readers{1};    // read files for HTTP callers
  Executor deleter{2};    // remove files, for which nothing waits
  Executor measurers{2};  // add up the files that are to be kept
  Executor monitor{1};    // measures what containers use

  // Call this before destroying anything that a task uses.
  void stop() {
    owner.stop();
    workers.stop();
    readers.stop();
    deleter.stop();
    measurers.stop();
    monitor.stop();
  }
};

}  // namespace heddle::node
