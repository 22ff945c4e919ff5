#pragma once

#include <string>

#include "check/report.h"

namespace heddle::cli {

// For a terminal. The errors come last, where the eye is when the command ends.
std::string check_text(const check::Report& report);

}  // namespace heddle::cli
