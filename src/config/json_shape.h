#pragma once

#include <cstddef>
#include <string_view>

#include "base/result.h"

namespace heddle::config {

inline constexpr std::size_t kMaxJsonDepth = 32;

// For an object that keeps its keys in order, and so searches them one by one.
inline constexpr std::size_t kMaxOrderedJsonKeys = 10'000;

// To be called before JSON is parsed: copying a value recurses, and so its depth must be bounded.
// It builds nothing, and leaves bad syntax for the parser to report. `what` is "the body", say.
Result<> check_json_shape(std::string_view text, std::string_view what, std::size_t most_depth,
                          std::size_t most_keys);

}  // namespace heddle::config
