#pragma once

#include "cli/logs/search.h"

namespace heddle::cli {

// Prints the selected logs as they grow, in the manner of `tail -f`, until no more can come.
Result<> follow_logs(LogSearch& search);

}  // namespace heddle::cli
