#pragma once

#include <string>
#include <string_view>

#include "base/result.h"
#include "model/ids.h"
#include "node/logs/terms.h"
#include "node/storage/disks.h"

namespace heddle::node {

// What it takes to serve and to upload an application's logs. It is kept beside them, so that a
// later run of the node can do both.
struct LogRecord {
  Tenant tenant;
  NodeId node;  // as it was when the application came: links to its logs name that
  LogTerms terms;
  bool is_uploaded = false;
};

std::string pack(const LogRecord& record);
Result<LogRecord> unpack_log_record(std::string_view bytes);

}  // namespace heddle::node
