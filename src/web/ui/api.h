#pragma once

#include "access/policy.h"
#include "view/history.h"
#include "view/holdings.h"
#include "view/snapshot.h"
#include "web/routes.h"

namespace heddle::web::ui {

struct Sources {
  view::Source snapshots;
  view::HoldingsSource holdings;
  const view::History& history;
  const access::Policy& policy;
  bool acls_enabled = false;  // yarn.acl.enable
  bool filters_lists = false;
};

// The JSON that the pages read, under /ws/v1/heddle/ui.
void add_api(Routes& routes, const Sources& sources);

}  // namespace heddle::web::ui
