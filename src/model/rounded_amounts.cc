#include "model/rounded_amounts.h"

#include <fmt/core.h>

namespace heddle {

std::string describe_rounded(const ResourceTypes& types, std::size_t type, std::int64_t amount) {
  constexpr std::int64_t kGigabyte = 1024;
  constexpr std::int64_t kTerabyte = kGigabyte * 1024;
  if (type != kMemory || amount < 10 * kGigabyte) {
    return types.describe(type, amount);
  }
  const auto [unit, name] =
      amount < 10 * kTerabyte ? std::pair(kGigabyte, "GB") : std::pair(kTerabyte, "TB");
  return fmt::format("{:.{}f} {}", static_cast<double>(amount) / static_cast<double>(unit),
                     amount % unit == 0 ? 0 : 1, name);
}

std::string describe_rounded(const ResourceTypes& types, const Resources& resources) {
  const std::string exact = types.describe(resources);
  return describe_rounded(types, kMemory, resources.memory_mb()) + exact.substr(exact.find(','));
}

}  // namespace heddle
