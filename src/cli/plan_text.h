#pragma once

#include <string>

#include "base/result.h"

namespace heddle::cli {

struct PlanText {
  std::string text;
  bool is_refused = false;
};

// From the manager's JSON. Unless it lists all, queues that stay as they are are left out, and long
// lists are cut.
Result<PlanText> plan_text(const std::string& json, bool lists_all);

}  // namespace heddle::cli
