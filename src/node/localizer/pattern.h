#pragma once

#include <functional>
#include <string>

#include "base/result.h"

namespace heddle::node::localizer {

using NameTest = std::function<bool(const char*)>;

// Tests whole names against a regular expression, in the syntax that Java shares with Perl. A test
// that would take too long throws.
Result<NameTest> compile_pattern(const std::string& pattern);

}  // namespace heddle::node::localizer
