#pragma once

#include <string_view>

#include "protocol/failover.pb.h"
#include "rpc/message.h"

namespace heddle::protocol {

inline constexpr std::string_view kFailoverProtocol = "org.apache.hadoop.ha.HAServiceProtocol";
inline constexpr rpc::Method<proto::MonitorHealthRequest, proto::MonitorHealthResponse>
    kMonitorHealth{"monitorHealth"};
inline constexpr rpc::Method<proto::TransitionToActiveRequest, proto::TransitionToActiveResponse>
    kTransitionToActive{"transitionToActive"};
inline constexpr rpc::Method<proto::TransitionToStandbyRequest, proto::TransitionToStandbyResponse>
    kTransitionToStandby{"transitionToStandby"};
inline constexpr rpc::Method<proto::GetServiceStatusRequest, proto::GetServiceStatusResponse>
    kGetServiceStatus{"getServiceStatus"};

// Heddle's own, on the port for nodes: a standby asks whether the leader lives. Both of its
// messages are empty.
inline constexpr std::string_view kAreYouLeading = "heddleAreYouLeading";

}  // namespace heddle::protocol
