#include "base/calendar.h"

#include <fmt/chrono.h>

namespace heddle {

std::string describe_utc(Timestamp time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time.time_since_epoch());
  return fmt::format("{:%Y-%m-%d %H:%M:%S} UTC", fmt::gmtime(std::time_t{seconds.count()}));
}

}  // namespace heddle
