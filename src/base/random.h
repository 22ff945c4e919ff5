#pragma once

#include <cstddef>
#include <string>

namespace heddle {

// From the kernel, and fit for keys. At most 256.
std::string random_bytes(std::size_t count);

}  // namespace heddle
