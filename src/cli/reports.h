#pragma once

#include <string>

#include "protocol/client.pb.h"

// Reports on applications in the words and columns of `yarn`, which scripts parse.
namespace heddle::cli {

std::string application_table(const proto::GetApplicationsRequest& filter,
                              const proto::GetApplicationsResponse& response);
std::string application_status(const proto::ApplicationReport& report);

}  // namespace heddle::cli
