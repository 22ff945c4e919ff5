#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "config/site.h"
#include "model/placement_plan.h"

namespace heddle::config {

// From mapping-rule-json, or else from the file that mapping-rule-json-file names.
std::vector<MappingRule> read_json_rules(Site& site);

// The text that gives these rules.
std::string to_json(const std::vector<MappingRule>& rules);

}  // namespace heddle::config
