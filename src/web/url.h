#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace heddle::web {

// Makes any text safe as one segment of a path, or one value of a query or a cookie.
std::string percent_encode(std::string_view text);

// Empty if a % is not followed by two hexadecimal digits.
std::optional<std::string> percent_decode(std::string_view text);

}  // namespace heddle::web
