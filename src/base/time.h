#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

namespace heddle {

using Duration = std::chrono::milliseconds;

// For deadlines: it never jumps.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

// For people and other machines. The default value, zero, means "not yet".
using Timestamp = std::chrono::time_point<std::chrono::system_clock, Duration>;

// One moment on both clocks. Pure code is handed this, and reads no clock.
struct Moment {
  Instant instant;
  Timestamp timestamp;
};

constexpr std::int64_t epoch_ms(Timestamp time) { return time.time_since_epoch().count(); }
constexpr Timestamp from_epoch_ms(std::int64_t ms) { return Timestamp(Duration(ms)); }

// Of two deadlines. An empty one is "never".
constexpr std::optional<Instant> earliest(std::optional<Instant> one,
                                          std::optional<Instant> other) {
  return !one || (other && *other < *one) ? other : one;
}

// "250 ms", "40 s", "4 min", "3 h".
std::string describe(Duration duration);

}  // namespace heddle
