#pragma once

#include <string_view>

namespace heddle {

// Writes all of it, waiting as long as that takes. On failure errno says why.
[[nodiscard]] bool write_fully(int fd, std::string_view bytes);

}  // namespace heddle
