#pragma once

#include <cstddef>

#include "model/fault.h"
#include "model/resources.h"
#include "node/launch/launcher.h"
#include "node/lifecycle/container.h"
#include "node/limits/usage.h"

namespace heddle::proto {
class ContainerLaunchContext;
class ContainerStatus;
class ContainerTokenIdentifier;
class NMContainerStatus;
class ResourceUtilization;
}  // namespace heddle::proto

// Between the wire and the node's own types.
namespace heddle::node {

inline constexpr int kMostResources = 100'000;
inline constexpr std::size_t kMostPathBytes = 4095;

Outcome<Grant> read_grant(const proto::ContainerTokenIdentifier& token, const ResourceTypes& types);

// Refuses what is malformed or past the limits above, and a link name that leaves its folder.
Outcome<LaunchContext> read_launch_context(const proto::ContainerLaunchContext& context);

void write_status(const ContainerReport& report, const ResourceTypes& types,
                  proto::ContainerStatus& out);
void write_status(const ContainerReport& report, const ResourceTypes& types,
                  proto::NMContainerStatus& out);
void write_usage(const Usage& usage, proto::ResourceUtilization& out);

}  // namespace heddle::node
