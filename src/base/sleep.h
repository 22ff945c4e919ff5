#pragma once

#include <stop_token>

#include "base/time.h"

namespace heddle {

// False if a stop request cut it short.
bool sleep_for(Duration duration, const std::stop_token& stop);

}  // namespace heddle
