#pragma once

#include <string_view>

#include "base/result.h"
#include "protocol/admin.pb.h"

// The arguments of `rmadmin`, in the forms that `yarn` takes.
namespace heddle::cli {

// "a(exclusive=false),b"
Result<proto::AddToClusterNodeLabelsRequest> parse_labels_to_add(std::string_view text);

// "a,b"
Result<proto::RemoveFromClusterNodeLabelsRequest> parse_labels_to_remove(std::string_view text);

// "host1=a host2:8041=b host3=", or the older "host1,a". A word that starts with # is skipped.
Result<proto::ReplaceLabelsOnNodeRequest> parse_node_labels(std::string_view text);

}  // namespace heddle::cli
