#pragma once

#include <vector>

#include "config/site.h"
#include "config/xml_tree.h"
#include "model/placement_plan.h"

namespace heddle::config::fair {

// Those of <queuePlacementPolicy>. If that is null or has none, two of the site's keys decide.
std::vector<FairRule> read_rules(Site& site, const XmlElement* policy);

}  // namespace heddle::config::fair
