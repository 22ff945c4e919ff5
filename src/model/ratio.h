#pragma once

#include <compare>
#include <cstdint>
#include <string>

namespace heddle {

// A decimal factor to nine places. It is exact, so that 10% of 40 GB is 4 GB and not a byte less.
struct Ratio {
  static constexpr std::int64_t kScale = 1'000'000'000;

  std::int64_t billionths = 0;

  static constexpr Ratio whole(std::int64_t factor = 1) { return {factor * kScale}; }
  static constexpr Ratio percent(std::int64_t percent) { return {percent * (kScale / 100)}; }

  [[nodiscard]] constexpr double to_double() const {
    return static_cast<double>(billionths) / kScale;
  }

  auto operator<=>(const Ratio&) const = default;
};

std::string to_string(Ratio ratio);          // "0.125"
std::string to_percent_string(Ratio ratio);  // "12.5%"

}  // namespace heddle
