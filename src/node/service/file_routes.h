#pragma once

#include "access/policy.h"
#include "node/keep/keeper.h"
#include "web/routes.h"

namespace heddle::node {

struct FileTools {
  Threads& threads;
  Keeper& keeper;
  const access::Policy& policy;
};

// For an application's owner and for administrators:
//
// GET /ws/v1/node/apps/APP/files                 its containers that run or are kept
// PUT /ws/v1/node/apps/APP/keep?seconds=N        `heddle keep`; answers the same
// GET /ws/v1/node/containers/ID/files?path=P     what P is, and a folder's entries
// GET /ws/v1/node/containers/ID/file?path=P      a file's bytes
void add_file_routes(web::Routes& routes, const FileTools& tools);

}  // namespace heddle::node
