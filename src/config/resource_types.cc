#include "config/resource_types.h"

#include <algorithm>

#include "base/text.h"

namespace heddle::config {
namespace {

constexpr std::string_view kTypesKey = "yarn.resource-types";
constexpr std::string_view kNodeTypePrefix = "yarn.nodemanager.resource-type.";

// A letter, and then letters, digits and ".-_". A name space and a slash may come first.
bool is_resource_name(std::string_view name) {
  const auto is_allowed = [](unsigned char character) {
    return std::isalnum(character) != 0 || std::string_view("._-/").contains(char(character));
  };
  const std::string_view last = name.substr(name.find('/') + 1);
  return std::ranges::all_of(name, is_allowed) && !name.starts_with('/') && !last.empty() &&
         !last.contains('/') && std::isalpha(static_cast<unsigned char>(last.front())) != 0;
}

struct Quantity {
  std::int64_t number = 0;
  std::string_view units;
};

Result<Quantity> parse_quantity(std::string_view text) {
  text = trim(text);
  const std::size_t end = std::min(text.find_first_not_of("0123456789"), text.size());
  const auto number = parse_number<std::int64_t>(text.substr(0, end));
  if (!number) {
    return fail("\"{}\" is not an amount: write a whole number, with or without units", text);
  }
  return Quantity{*number, trim(text.substr(end))};
}

Result<std::int64_t> in_units_of(const ResourceType& type, Quantity quantity) {
  const auto amount = convert_units(quantity.number, quantity.units, type.units);
  if (!amount || *amount > kMaxResourceAmount) {
    return fail("{}{} is too large for {}, or has unknown units", quantity.number, quantity.units,
                type.name);
  }
  if (*amount == 0 && quantity.number != 0) {
    return fail("{}{} is less than 1{}, the unit of {}", quantity.number, quantity.units,
                type.units, type.name);
  }
  return *amount;
}

// A number alone is in the type's own units.
Result<std::int64_t> parse_amount(std::string_view text, const ResourceType& type) {
  Quantity quantity = HEDDLE_TRY(parse_quantity(text));
  if (quantity.units.empty()) {
    quantity.units = type.units;
  }
  return in_units_of(type, quantity);
}

Result<std::size_t> find_type(std::string_view name, const ResourceTypes& types) {
  if (name == "memory") {
    return kMemory;
  }
  auto type = types.find(name);
  if (!type && (name == "gpu" || name == "fpga")) {
    type = types.find(fmt::format("yarn.io/{}", name));
  }
  if (!type) {
    return fail("\"{}\" is not among the resource types in {}", name, kTypesKey);
  }
  return *type;
}

// `bound` is "minimum" or "maximum". Memory and vcores have an older key as well, which yields.
Sourced<std::int64_t> read_bound(Site& site, const ResourceTypes& types, std::size_t type,
                                 std::string_view bound, std::int64_t fallback,
                                 std::int64_t lowest = 1) {
  const std::string key = fmt::format("{}.{}.{}-allocation", kTypesKey, types[type].name, bound);
  if (type > kVcores) {
    return {std::min(site.integer(key, fallback), kMaxResourceAmount), site.origin(key)};
  }
  const auto read = [&](const std::string& name, std::int64_t otherwise) {
    const Bounds bounds{lowest, kMaxResourceAmount};
    return type == kMemory ? site.size(name, otherwise, kMegabyte, bounds)
                           : site.integer(name, otherwise, bounds);
  };
  const std::string old_key =
      fmt::format("yarn.scheduler.{}-allocation-{}", bound, type == kMemory ? "mb" : "vcores");
  const std::int64_t old_value = read(old_key, fallback);
  if (site.text(key, "-1") == "-1") {
    return {old_value, site.origin(old_key)};
  }
  return {read(key, old_value), site.origin(key)};
}

}  // namespace

ResourceTypes read_resource_types(Site& site) {
  ResourceTypes types;
  for (const std::string& name : site.list(kTypesKey)) {
    const std::string units_key = fmt::format("{}.{}.units", kTypesKey, name);
    const std::string units = site.text(units_key, "");
    const std::string kind_key = fmt::format("{}.{}.type", kTypesKey, name);
    if (to_lower(site.text(kind_key, "countable")) != "countable") {
      site.reject(kind_key, "the only kind of resource is COUNTABLE");
    }
    if (name == "memory" || name == types[kMemory].name || name == types[kVcores].name) {
      site.reject(kTypesKey, fmt::format("{} is built in: take it off the list", name));
    } else if (!is_resource_name(name)) {
      site.reject(kTypesKey, fmt::format("\"{}\" is not a name for a resource: start with a "
                                         "letter, and use letters, digits, '.', '_' and '-'",
                                         name));
    } else if (const auto added = types.add({name, units}); !added) {
      const bool units_are_known = convert_units(0, units, "").has_value();
      site.reject(units_are_known ? kTypesKey : units_key, added.error().message);
    }
  }
  return types;
}

AllocationRange read_allocation_range(Site& site, const ResourceTypes& types, bool allows_zero) {
  constexpr Resources kDefaultMinimum = Resources::of(1024, 1);
  constexpr Resources kDefaultMaximum = Resources::of(8192, 4);
  AllocationRange range;
  for (std::size_t type = 0; type < types.size(); ++type) {
    const auto least =
        read_bound(site, types, type, "minimum", kDefaultMinimum[type], allows_zero ? 0 : 1);
    const auto most = read_bound(site, types, type, "maximum",
                                 type > kVcores ? kMaxResourceAmount : kDefaultMaximum[type]);
    if (least.value > most.value) {
      site.reject(
          {most.origin.file.empty() ? least.origin : most.origin,
           fmt::format("the minimum allocation, {}, is above the maximum, {}",
                       types.describe(type, least.value), types.describe(type, most.value))});
    }
    // A container with no memory would fit any number of times.
    range.minimum[type] = std::max<std::int64_t>(least.value, type == kMemory ? 1 : 0);
    range.maximum.value[type] = most.value;
    if (type == kMemory) {
      range.maximum.origin = most.origin;
    }
  }
  return range;
}

Result<Resources> parse_resources(std::string_view text, const ResourceTypes& types,
                                  Resources unnamed) {
  for (const std::string& pair : split_list(text)) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos) {
      return fail("\"{}\" is not name=amount, as in memory-mb=4096,vcores=2", pair);
    }
    const std::size_t type = HEDDLE_TRY(find_type(trim(pair.substr(0, equals)), types));
    const std::string amount = pair.substr(equals + 1);
    unnamed[type] = HEDDLE_TRY(type == kMemory ? parse_size(amount, kMegabyte)
                                               : parse_amount(amount, types[type]));
    if (unnamed[type] < 0) {
      return fail("\"{}\" is negative", pair);
    }
  }
  return unnamed;
}

NodeResources read_node_resources(Site& site, const ResourceTypes& types) {
  NodeResources offered;
  const Bounds bounds{-1, kMaxResourceAmount};
  if (const auto memory = site.size("yarn.nodemanager.resource.memory-mb", -1, kMegabyte, bounds);
      memory >= 0) {
    offered[kMemory] = memory;
  }
  if (const auto vcores = site.integer("yarn.nodemanager.resource.cpu-vcores", -1, bounds);
      vcores >= 0) {
    offered[kVcores] = vcores;
  }
  for (const std::string& key : site.keys_under(kNodeTypePrefix)) {
    const auto type = types.find(std::string_view(key).substr(kNodeTypePrefix.size()));
    const auto text = site.text(key);
    if (!type) {
      site.warn(key, fmt::format("this is not offered, because {} does not list it", kTypesKey));
    } else if (text) {
      const auto amount = parse_amount(*text, types[*type]);
      if (!amount) {
        site.reject(key, amount.error().message);
      } else if (*amount > 0 || *type > kVcores) {  // no memory or vcores means "see the old key"
        offered[*type] = *amount;
      }
    }
  }
  return offered;
}

}  // namespace heddle::config
