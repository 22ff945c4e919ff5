#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace heddle {

inline constexpr std::size_t kMaxResourceTypes = 8;
inline constexpr std::size_t kMemory = 0;  // in MB
inline constexpr std::size_t kVcores = 1;

// The most of one resource that a node may offer or a container ask for. A million such nodes
// still add up within 64 bits.
inline constexpr std::int64_t kMaxResourceAmount = std::int64_t{1} << 42;

// An amount of each resource type, in the order of ResourceTypes.
struct Resources {
  std::array<std::int64_t, kMaxResourceTypes> amounts{};

  static constexpr Resources of(std::int64_t memory_mb, std::int64_t vcores) {
    return {{memory_mb, vcores}};
  }

  [[nodiscard]] constexpr std::int64_t memory_mb() const { return amounts[kMemory]; }
  [[nodiscard]] constexpr std::int64_t vcores() const { return amounts[kVcores]; }
  constexpr std::int64_t& operator[](std::size_t type) { return amounts[type]; }
  constexpr std::int64_t operator[](std::size_t type) const { return amounts[type]; }

  constexpr Resources& operator+=(const Resources& other) {
    for (std::size_t type = 0; type < kMaxResourceTypes; ++type) {
      amounts[type] += other[type];
    }
    return *this;
  }

  constexpr Resources& operator-=(const Resources& other) {
    for (std::size_t type = 0; type < kMaxResourceTypes; ++type) {
      amounts[type] -= other[type];
    }
    return *this;
  }

  friend constexpr Resources operator+(Resources left, const Resources& right) {
    return left += right;
  }

  friend constexpr Resources operator-(Resources left, const Resources& right) {
    return left -= right;
  }

  friend constexpr Resources operator*(Resources each, std::int64_t count) {
    for (auto& amount : each.amounts) {
      amount *= count;
    }
    return each;
  }

  bool operator==(const Resources&) const = default;

  template <class Hash>
  friend Hash AbslHashValue(Hash hash, const Resources& resources) {
    return Hash::combine(std::move(hash), resources.amounts);
  }
};

constexpr Resources min_each(Resources left, const Resources& right) {
  for (std::size_t type = 0; type < kMaxResourceTypes; ++type) {
    left[type] = std::min(left[type], right[type]);
  }
  return left;
}

constexpr Resources max_each(Resources left, const Resources& right) {
  for (std::size_t type = 0; type < kMaxResourceTypes; ++type) {
    left[type] = std::max(left[type], right[type]);
  }
  return left;
}

struct ResourceType {
  std::string name;
  std::string units;  // "", or a prefix such as "k", "M", "Mi", "Gi"

  bool operator==(const ResourceType&) const = default;
};

// The resource types of a cluster. Memory and vcores always come first.
class ResourceTypes {
 public:
  // Fails on a repeated name, on unknown units and past kMaxResourceTypes.
  Result<> add(ResourceType type);

  [[nodiscard]] std::optional<std::size_t> find(std::string_view name) const;
  [[nodiscard]] std::size_t size() const { return types_.size(); }
  const ResourceType& operator[](std::size_t index) const { return types_[index]; }

  // "2 GB, 1 vcore", and then any other type that is not zero.
  [[nodiscard]] std::string describe(const Resources& resources) const;

  // "1536 MB", "4 vcores", "2 yarn.io/gpu".
  [[nodiscard]] std::string describe(std::size_t type, std::int64_t amount) const;

  bool operator==(const ResourceTypes&) const = default;

 private:
  std::vector<ResourceType> types_{{"memory-mb", "Mi"}, {"vcores", ""}};
};

// Converts between YARN's unit prefixes, rounding toward zero. Empty for unknown units or overflow.
std::optional<std::int64_t> convert_units(std::int64_t value, std::string_view from,
                                          std::string_view to);

}  // namespace heddle
