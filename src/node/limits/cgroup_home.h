#pragma once

#include <optional>
#include <string>

#include "base/result.h"
#include "node/limits/cgroup.h"

namespace heddle::node {

// Makes the group that is the parent of this node's containers, and calls it `name`. It is below
// the site's `hierarchy`, which counts from the top of what is mounted, or else below the daemon's
// own group, so that the bounds on the daemon hold for its containers too.
//
// `root` is the folder that has proc/ and sys/.
Result<Cgroup> make_cgroup_home(const std::string& name, const std::optional<Path>& hierarchy,
                                const Path& root = "/");

}  // namespace heddle::node
