#pragma once

#include <string>
#include <vector>

#include "config/site.h"
#include "model/queue_plan.h"
#include "scheduler/obstacles.h"

// The settings behind each obstacle, with their values as a file would have them.
namespace heddle::advice {

using Setting = Sourced<std::string>;

std::vector<Setting> settings_behind(const scheduler::Refusal& refusal);
std::vector<Setting> settings_behind(const scheduler::PreemptionNote& note, Flavour flavour);
std::vector<Setting> settings_behind(const scheduler::Circumstance& circumstance, Flavour flavour,
                                     const config::Site& site);

// "from capacity-scheduler.xml:31", or "by default". A file in `folder` goes by its name there.
std::string describe_source(const Origin& origin, const std::string& folder);

// The value as written, or `fallback`.
Setting setting_of(const config::Site& site, const std::string& key, std::string fallback);

}  // namespace heddle::advice
