#pragma once

#include <string_view>

#include "rpc/message.h"

// The five protocols, and the methods of each that we speak. To serve or call one, also include the
// generated header of its protocol, such as "protocol/client.pb.h".
namespace heddle::proto {

class GetNewApplicationRequest;
class GetNewApplicationResponse;
class SubmitApplicationRequest;
class SubmitApplicationResponse;
class KillApplicationRequest;
class KillApplicationResponse;
class FailApplicationAttemptRequest;
class FailApplicationAttemptResponse;
class MoveApplicationAcrossQueuesRequest;
class MoveApplicationAcrossQueuesResponse;
class UpdateApplicationPriorityRequest;
class UpdateApplicationPriorityResponse;
class UpdateApplicationTimeoutsRequest;
class UpdateApplicationTimeoutsResponse;
class GetApplicationReportRequest;
class GetApplicationReportResponse;
class GetApplicationsRequest;
class GetApplicationsResponse;
class GetApplicationAttemptReportRequest;
class GetApplicationAttemptReportResponse;
class GetApplicationAttemptsRequest;
class GetApplicationAttemptsResponse;
class GetContainerReportRequest;
class GetContainerReportResponse;
class GetContainersRequest;
class GetContainersResponse;
class GetClusterMetricsRequest;
class GetClusterMetricsResponse;
class GetClusterNodesRequest;
class GetClusterNodesResponse;
class GetClusterNodeLabelsRequest;
class GetClusterNodeLabelsResponse;
class GetClusterNodeAttributesRequest;
class GetClusterNodeAttributesResponse;
class GetNodesToLabelsRequest;
class GetNodesToLabelsResponse;
class GetLabelsToNodesRequest;
class GetLabelsToNodesResponse;
class GetQueueInfoRequest;
class GetQueueInfoResponse;
class GetQueueUserAclsInfoRequest;
class GetQueueUserAclsInfoResponse;
class GetAllResourceTypeInfoRequest;
class GetAllResourceTypeInfoResponse;
class KeepApplicationRequest;
class KeepApplicationResponse;
class WhyRequest;
class PlanRequest;
class AdviceResponse;
class RecordRequest;
class RecordResponse;
class SignalContainerRequest;
class SignalContainerResponse;
class RegisterApplicationMasterRequest;
class RegisterApplicationMasterResponse;
class AllocateRequest;
class AllocateResponse;
class FinishApplicationMasterRequest;
class FinishApplicationMasterResponse;
class StartContainersRequest;
class StartContainersResponse;
class StopContainersRequest;
class StopContainersResponse;
class GetContainerStatusesRequest;
class GetContainerStatusesResponse;
class ContainerUpdateRequest;
class ContainerUpdateResponse;
class RegisterNodeManagerRequest;
class RegisterNodeManagerResponse;
class NodeHeartbeatRequest;
class NodeHeartbeatResponse;
class UnRegisterNodeManagerRequest;
class UnRegisterNodeManagerResponse;
class RefreshQueuesRequest;
class RefreshQueuesResponse;
class RefreshNodesRequest;
class RefreshNodesResponse;
class CheckForDecommissioningNodesRequest;
class CheckForDecommissioningNodesResponse;
class UpdateNodeResourceRequest;
class UpdateNodeResourceResponse;
class RefreshNodesResourcesRequest;
class RefreshNodesResourcesResponse;
class AddToClusterNodeLabelsRequest;
class AddToClusterNodeLabelsResponse;
class RemoveFromClusterNodeLabelsRequest;
class RemoveFromClusterNodeLabelsResponse;
class ReplaceLabelsOnNodeRequest;
class ReplaceLabelsOnNodeResponse;
class GetGroupsForUserRequest;
class GetGroupsForUserResponse;
class RefreshUserToGroupsMappingsRequest;
class RefreshUserToGroupsMappingsResponse;
class RefreshAdminAclsRequest;
class RefreshAdminAclsResponse;
class RefreshSuperUserGroupsConfigurationRequest;
class RefreshSuperUserGroupsConfigurationResponse;
class RefreshServiceAclsRequest;
class RefreshServiceAclsResponse;
class RefreshClusterMaxPriorityRequest;
class RefreshClusterMaxPriorityResponse;

}  // namespace heddle::proto

namespace heddle::protocol {

// client.proto
inline constexpr std::string_view kClientProtocol =
    "org.apache.hadoop.yarn.api.ApplicationClientProtocolPB";
inline constexpr rpc::Method<proto::GetNewApplicationRequest, proto::GetNewApplicationResponse>
    kGetNewApplication{"getNewApplication"};
inline constexpr rpc::Method<proto::SubmitApplicationRequest, proto::SubmitApplicationResponse>
    kSubmitApplication{"submitApplication"};
inline constexpr rpc::Method<proto::KillApplicationRequest, proto::KillApplicationResponse>
    kForceKillApplication{"forceKillApplication"};
inline constexpr rpc::Method<proto::FailApplicationAttemptRequest,
                             proto::FailApplicationAttemptResponse>
    kFailApplicationAttempt{"failApplicationAttempt"};
inline constexpr rpc::Method<proto::MoveApplicationAcrossQueuesRequest,
                             proto::MoveApplicationAcrossQueuesResponse>
    kMoveApplicationAcrossQueues{"moveApplicationAcrossQueues"};
inline constexpr rpc::Method<proto::UpdateApplicationPriorityRequest,
                             proto::UpdateApplicationPriorityResponse>
    kUpdateApplicationPriority{"updateApplicationPriority"};
inline constexpr rpc::Method<proto::UpdateApplicationTimeoutsRequest,
                             proto::UpdateApplicationTimeoutsResponse>
    kUpdateApplicationTimeouts{"updateApplicationTimeouts"};
inline constexpr rpc::Method<proto::GetApplicationReportRequest,
                             proto::GetApplicationReportResponse>
    kGetApplicationReport{"getApplicationReport"};
inline constexpr rpc::Method<proto::GetApplicationsRequest, proto::GetApplicationsResponse>
    kGetApplications{"getApplications"};
inline constexpr rpc::Method<proto::GetApplicationAttemptReportRequest,
                             proto::GetApplicationAttemptReportResponse>
    kGetApplicationAttemptReport{"getApplicationAttemptReport"};
inline constexpr rpc::Method<proto::GetApplicationAttemptsRequest,
                             proto::GetApplicationAttemptsResponse>
    kGetApplicationAttempts{"getApplicationAttempts"};
inline constexpr rpc::Method<proto::GetContainerReportRequest, proto::GetContainerReportResponse>
    kGetContainerReport{"getContainerReport"};
inline constexpr rpc::Method<proto::GetContainersRequest, proto::GetContainersResponse>
    kGetContainers{"getContainers"};
inline constexpr rpc::Method<proto::GetClusterMetricsRequest, proto::GetClusterMetricsResponse>
    kGetClusterMetrics{"getClusterMetrics"};
inline constexpr rpc::Method<proto::GetClusterNodesRequest, proto::GetClusterNodesResponse>
    kGetClusterNodes{"getClusterNodes"};
inline constexpr rpc::Method<proto::GetClusterNodeLabelsRequest,
                             proto::GetClusterNodeLabelsResponse>
    kGetClusterNodeLabels{"getClusterNodeLabels"};
inline constexpr rpc::Method<proto::GetClusterNodeAttributesRequest,
                             proto::GetClusterNodeAttributesResponse>
    kGetClusterNodeAttributes{"getClusterNodeAttributes"};
inline constexpr rpc::Method<proto::GetNodesToLabelsRequest, proto::GetNodesToLabelsResponse>
    kGetNodeToLabels{"getNodeToLabels"};
inline constexpr rpc::Method<proto::GetLabelsToNodesRequest, proto::GetLabelsToNodesResponse>
    kGetLabelsToNodes{"getLabelsToNodes"};
inline constexpr rpc::Method<proto::GetQueueInfoRequest, proto::GetQueueInfoResponse> kGetQueueInfo{
    "getQueueInfo"};
inline constexpr rpc::Method<proto::GetQueueUserAclsInfoRequest,
                             proto::GetQueueUserAclsInfoResponse>
    kGetQueueUserAcls{"getQueueUserAcls"};
inline constexpr rpc::Method<proto::GetAllResourceTypeInfoRequest,
                             proto::GetAllResourceTypeInfoResponse>
    kGetResourceTypeInfo{"getResourceTypeInfo"};
inline constexpr rpc::Method<proto::SignalContainerRequest, proto::SignalContainerResponse>
    kSignalToContainer{"signalToContainer"};

// heddle.proto, in the client protocol
inline constexpr rpc::Method<proto::KeepApplicationRequest, proto::KeepApplicationResponse>
    kKeepApplication{"heddleKeepApplication"};
inline constexpr rpc::Method<proto::WhyRequest, proto::AdviceResponse> kWhy{"heddleWhy"};
inline constexpr rpc::Method<proto::PlanRequest, proto::AdviceResponse> kPlan{"heddlePlan"};
inline constexpr rpc::Method<proto::RecordRequest, proto::RecordResponse> kRecord{"heddleRecord"};

// master.proto
inline constexpr std::string_view kMasterProtocol =
    "org.apache.hadoop.yarn.api.ApplicationMasterProtocolPB";
inline constexpr rpc::Method<proto::RegisterApplicationMasterRequest,
                             proto::RegisterApplicationMasterResponse>
    kRegisterApplicationMaster{"registerApplicationMaster"};
inline constexpr rpc::Method<proto::AllocateRequest, proto::AllocateResponse> kAllocate{"allocate"};
inline constexpr rpc::Method<proto::FinishApplicationMasterRequest,
                             proto::FinishApplicationMasterResponse>
    kFinishApplicationMaster{"finishApplicationMaster"};

// containers.proto. It has kSignalToContainer too.
inline constexpr std::string_view kContainersProtocol =
    "org.apache.hadoop.yarn.api.ContainerManagementProtocolPB";
inline constexpr rpc::Method<proto::StartContainersRequest, proto::StartContainersResponse>
    kStartContainers{"startContainers"};
inline constexpr rpc::Method<proto::StopContainersRequest, proto::StopContainersResponse>
    kStopContainers{"stopContainers"};
inline constexpr rpc::Method<proto::GetContainerStatusesRequest,
                             proto::GetContainerStatusesResponse>
    kGetContainerStatuses{"getContainerStatuses"};
inline constexpr rpc::Method<proto::ContainerUpdateRequest, proto::ContainerUpdateResponse>
    kUpdateContainer{"updateContainer"};
// An older name. Its messages are the same on the wire.
inline constexpr rpc::Method<proto::ContainerUpdateRequest, proto::ContainerUpdateResponse>
    kIncreaseContainersResource{"increaseContainersResource"};

// tracker.proto
inline constexpr std::string_view kTrackerProtocol =
    "org.apache.hadoop.yarn.server.api.ResourceTrackerPB";
inline constexpr rpc::Method<proto::RegisterNodeManagerRequest, proto::RegisterNodeManagerResponse>
    kRegisterNodeManager{"registerNodeManager"};
inline constexpr rpc::Method<proto::NodeHeartbeatRequest, proto::NodeHeartbeatResponse>
    kNodeHeartbeat{"nodeHeartbeat"};
inline constexpr rpc::Method<proto::UnRegisterNodeManagerRequest,
                             proto::UnRegisterNodeManagerResponse>
    kUnRegisterNodeManager{"unRegisterNodeManager"};

// admin.proto
inline constexpr std::string_view kAdminProtocol =
    "org.apache.hadoop.yarn.server.api.ResourceManagerAdministrationProtocolPB";
inline constexpr rpc::Method<proto::RefreshQueuesRequest, proto::RefreshQueuesResponse>
    kRefreshQueues{"refreshQueues"};
inline constexpr rpc::Method<proto::RefreshNodesRequest, proto::RefreshNodesResponse> kRefreshNodes{
    "refreshNodes"};
inline constexpr rpc::Method<proto::CheckForDecommissioningNodesRequest,
                             proto::CheckForDecommissioningNodesResponse>
    kCheckForDecommissioningNodes{"checkForDecommissioningNodes"};
inline constexpr rpc::Method<proto::UpdateNodeResourceRequest, proto::UpdateNodeResourceResponse>
    kUpdateNodeResource{"updateNodeResource"};
inline constexpr rpc::Method<proto::RefreshNodesResourcesRequest,
                             proto::RefreshNodesResourcesResponse>
    kRefreshNodesResources{"refreshNodesResources"};
inline constexpr rpc::Method<proto::AddToClusterNodeLabelsRequest,
                             proto::AddToClusterNodeLabelsResponse>
    kAddToClusterNodeLabels{"addToClusterNodeLabels"};
inline constexpr rpc::Method<proto::RemoveFromClusterNodeLabelsRequest,
                             proto::RemoveFromClusterNodeLabelsResponse>
    kRemoveFromClusterNodeLabels{"removeFromClusterNodeLabels"};
inline constexpr rpc::Method<proto::ReplaceLabelsOnNodeRequest, proto::ReplaceLabelsOnNodeResponse>
    kReplaceLabelsOnNodes{"replaceLabelsOnNodes"};
inline constexpr rpc::Method<proto::GetGroupsForUserRequest, proto::GetGroupsForUserResponse>
    kGetGroupsForUser{"getGroupsForUser"};
inline constexpr rpc::Method<proto::RefreshUserToGroupsMappingsRequest,
                             proto::RefreshUserToGroupsMappingsResponse>
    kRefreshUserToGroupsMappings{"refreshUserToGroupsMappings"};
inline constexpr rpc::Method<proto::RefreshAdminAclsRequest, proto::RefreshAdminAclsResponse>
    kRefreshAdminAcls{"refreshAdminAcls"};
inline constexpr rpc::Method<proto::RefreshSuperUserGroupsConfigurationRequest,
                             proto::RefreshSuperUserGroupsConfigurationResponse>
    kRefreshSuperUserGroupsConfiguration{"refreshSuperUserGroupsConfiguration"};
inline constexpr rpc::Method<proto::RefreshServiceAclsRequest, proto::RefreshServiceAclsResponse>
    kRefreshServiceAcls{"refreshServiceAcls"};
inline constexpr rpc::Method<proto::RefreshClusterMaxPriorityRequest,
                             proto::RefreshClusterMaxPriorityResponse>
    kRefreshClusterMaxPriority{"refreshClusterMaxPriority"};

}  // namespace heddle::protocol
