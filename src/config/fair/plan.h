#pragma once

#include <filesystem>

#include "config/site.h"
#include "config/xml_tree.h"
#include "model/queue_plan.h"

namespace heddle::config::fair {

inline constexpr std::string_view kAllocationFileKey = "yarn.scheduler.fair.allocation.file";

// It need not exist.
std::filesystem::path allocation_file(Site& site);

// The file's elements, or what stands in for them in `site`.
XmlTree read_allocation_tree(Site& site, bool must_exist);

// The Fair Scheduler's plan, which is good only if the site then has no problem. Without a file
// all queues come on demand, but a file that `in_force` was read from may not go missing.
QueuePlan read_plan(Site& site, const QueuePlan* in_force = nullptr);

}  // namespace heddle::config::fair
