#pragma once

#include "model/fault.h"
#include "node/launch/launcher.h"

namespace heddle::proto {
class ContainerLaunchContext;
class ContainerTokenIdentifier;
}  // namespace heddle::proto

namespace heddle::node {

// Adds what a request says to the node's logs and to its auxiliary services. It refuses a container
// that needs a service which the node lacks.
Outcome<> read_start_terms(const proto::ContainerTokenIdentifier& token,
                           const proto::ContainerLaunchContext& request, const NodeAddress& node,
                           LaunchContext& context);

}  // namespace heddle::node
