#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "model/resources.h"

// ResourceTypes::describe() for totals and limits, which are large and seldom round: "796.8 GB" for
// 815923 MB. A size that someone must match, or may pass by one, needs the exact form.
namespace heddle {

std::string describe_rounded(const ResourceTypes& types, std::size_t type, std::int64_t amount);
std::string describe_rounded(const ResourceTypes& types, const Resources& resources);

}  // namespace heddle
