#pragma once

#include <string>

#include "protocol/client.pb.h"

// The manager's reports in the words and columns of `yarn`, which scripts parse.
namespace heddle::cli {

std::string application_table(const proto::GetApplicationsRequest& filter,
                              const proto::GetApplicationsResponse& response);
std::string application_status(const proto::ApplicationReport& report);
std::string node_table(const proto::GetClusterNodesResponse& response);

}  // namespace heddle::cli
