#pragma once

#include "model/fault.h"
#include "node/launch/launcher.h"

namespace heddle::proto {
class StartContainerRequest;
}

namespace heddle::node {

// Adds what a request says to the node's logs and to its auxiliary services. The request's token
// must have been checked. It refuses a container that needs a service which the node lacks.
Outcome<> read_start_terms(const proto::StartContainerRequest& request, const NodeAddress& node,
                           LaunchContext& context);

}  // namespace heddle::node
