#pragma once

#include <string_view>

namespace heddle::web::ui {

// A file of the bundle, which the build makes from the folder ui/. Empty if there is none.
std::string_view asset(std::string_view name);

}  // namespace heddle::web::ui
