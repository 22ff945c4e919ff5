#pragma once

#include <string_view>

namespace heddle {

// The release of Hadoop whose protocols and behaviour we follow.
inline constexpr std::string_view kHadoopVersion = "3.5.0";

// In the version that a node reports, between that release and our own.
inline constexpr std::string_view kOwnVersionMark = "-heddle-";

std::string_view version();

}  // namespace heddle
