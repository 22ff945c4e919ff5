#include "model/ratio.h"

#include <fmt/core.h>

namespace heddle {

std::string to_string(Ratio ratio) { return fmt::format("{:.9g}", ratio.to_double()); }

std::string to_percent_string(Ratio ratio) {
  return fmt::format("{:.9g}%", ratio.to_double() * 100);
}

}  // namespace heddle
