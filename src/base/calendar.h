#pragma once

#include <string>

#include "base/time.h"

namespace heddle {

// "2030-01-31 23:59:00 UTC".
std::string describe_utc(Timestamp time);

}  // namespace heddle
