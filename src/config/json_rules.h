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

// The rules of a file of their own, as if they stood in capacity-scheduler.xml.
std::optional<Property> json_rules_as_property(Site& site);

}  // namespace heddle::config
