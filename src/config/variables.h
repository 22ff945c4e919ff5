#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "config/environment.h"

// ${name} in values.
namespace heddle::config {

using Lookup = std::function<std::optional<std::string>(std::string_view name)>;

// Replaces variables from the left and from the inside out. Like Hadoop, it stops at the first one
// that is unknown, and leaves the rest as written.
Result<std::string> replace_variables(std::string_view text, const Lookup& lookup);

// For "env.X", "env.X-default" (if unset) and "env.X:-default" (if unset or empty).
std::optional<std::string> environment_variable(std::string_view name,
                                                const Environment& environment);

// The system properties that a JVM started by bin/yarn would have, and that files refer to.
std::map<std::string, std::string, std::less<>> java_properties(const Environment& environment);

// Hadoop's defaults for the keys that other values are built from.
std::optional<std::string> default_variable(std::string_view name);

}  // namespace heddle::config
