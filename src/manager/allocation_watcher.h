#pragma once

#include <thread>

#include "manager/refresher.h"

namespace heddle::manager {

// Reloads a Fair file when it changes, or one that it includes, for as long as the thread is kept.
// There is no thread under another scheduler.
[[nodiscard]] std::jthread watch_allocations(Refresher& refresher);

}  // namespace heddle::manager
