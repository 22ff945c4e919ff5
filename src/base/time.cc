#include "base/time.h"

#include <fmt/core.h>

namespace heddle {

std::string describe(Duration duration) {
  using namespace std::chrono_literals;
  if (duration < 2s) {
    return fmt::format("{} ms", duration.count());
  }
  if (duration < 2min) {
    return fmt::format("{} s", duration / 1s);
  }
  if (duration < 2h) {
    return fmt::format("{} min", duration / 1min);
  }
  return fmt::format("{} h", duration / 1h);
}

}  // namespace heddle
