#pragma once

#include "access/policy.h"
#include "view/filter.h"
#include "view/snapshot.h"
#include "web/routes.h"
#include "web/tracking.h"

namespace heddle::web {

view::Viewer viewer_of(const Request& request, const access::Policy& policy, bool acls_enabled);

// The manager's REST reads under /ws/v1/cluster that a snapshot can answer. `acls_enabled` is
// yarn.acl.enable, and `filters_lists` that of the Settings.
void add_cluster_api(Routes& routes, const view::Source& source, const access::Policy& policy,
                     bool acls_enabled, bool filters_lists, const PublicAddresses& addresses);

}  // namespace heddle::web
