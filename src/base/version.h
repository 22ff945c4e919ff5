#pragma once

#include <string_view>

namespace heddle {

std::string_view version();

}  // namespace heddle
