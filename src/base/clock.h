#pragma once

#include "base/time.h"

namespace heddle {

inline Instant steady_now() {
  return std::chrono::time_point_cast<Duration>(std::chrono::steady_clock::now());
}

inline Timestamp wall_now() {
  return std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
}

inline Moment moment_now() { return {steady_now(), wall_now()}; }

}  // namespace heddle
