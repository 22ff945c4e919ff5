#include "model/resources.h"

#include <limits>

namespace heddle {
namespace {

struct UnitPrefix {
  std::string_view name;
  std::int64_t multiplier = 1;
  std::int64_t divisor = 1;
};

constexpr std::array<UnitPrefix, 15> kUnitPrefixes{{
    {"p", 1, 1'000'000'000'000},
    {"n", 1, 1'000'000'000},
    {"u", 1, 1'000'000},
    {"m", 1, 1'000},
    {""},
    {"k", 1'000},
    {"M", 1'000'000},
    {"G", 1'000'000'000},
    {"T", 1'000'000'000'000},
    {"P", 1'000'000'000'000'000},
    {"Ki", std::int64_t{1} << 10},
    {"Mi", std::int64_t{1} << 20},
    {"Gi", std::int64_t{1} << 30},
    {"Ti", std::int64_t{1} << 40},
    {"Pi", std::int64_t{1} << 50},
}};

const UnitPrefix* find_prefix(std::string_view name) {
  const auto* found = std::ranges::find(kUnitPrefixes, name, &UnitPrefix::name);
  return found == kUnitPrefixes.end() ? nullptr : found;
}

}  // namespace

Result<> ResourceTypes::add(ResourceType type) {
  if (find(type.name)) {
    return fail("the resource type {} is defined twice", type.name);
  }
  if (find_prefix(type.units) == nullptr) {
    return fail("\"{}\" is not a unit; use p, n, u, m, k, M, G, T, P, Ki, Mi, Gi, Ti or Pi",
                type.units);
  }
  if (size() == kMaxResourceTypes) {
    return fail("a cluster may have {} resource types, memory and vcores included",
                kMaxResourceTypes);
  }
  types_.push_back(std::move(type));
  return {};
}

std::optional<std::size_t> ResourceTypes::find(std::string_view name) const {
  const auto found = std::ranges::find(types_, name, &ResourceType::name);
  if (found == types_.end()) {
    return std::nullopt;
  }
  return found - types_.begin();
}

std::string ResourceTypes::describe(const Resources& resources) const {
  std::string text = describe(kMemory, resources[kMemory]);
  for (std::size_t type = kVcores; type < size(); ++type) {
    if (type == kVcores || resources[type] != 0) {
      text += ", " + describe(type, resources[type]);
    }
  }
  return text;
}

std::string ResourceTypes::describe(std::size_t type, std::int64_t amount) const {
  if (type == kMemory) {
    return amount % 1024 == 0 ? fmt::format("{} GB", amount / 1024) : fmt::format("{} MB", amount);
  }
  if (type == kVcores) {
    return fmt::format("{} vcore{}", amount, amount == 1 ? "" : "s");
  }
  return fmt::format("{}{} {}", amount, types_[type].units, types_[type].name);
}

std::optional<std::int64_t> convert_units(std::int64_t value, std::string_view from,
                                          std::string_view to) {
  const UnitPrefix* source = find_prefix(from);
  const UnitPrefix* target = find_prefix(to);
  if (source == nullptr || target == nullptr) {
    return std::nullopt;
  }
  __int128 scaled = 0;
  if (__builtin_mul_overflow(__int128{value} * source->multiplier, target->divisor, &scaled)) {
    return std::nullopt;
  }
  scaled /= __int128{source->divisor} * target->multiplier;
  using Limits = std::numeric_limits<std::int64_t>;
  if (scaled < Limits::min() || scaled > Limits::max()) {
    return std::nullopt;
  }
  return static_cast<std::int64_t>(scaled);
}

}  // namespace heddle
