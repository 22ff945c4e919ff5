// The calls of the administration protocol that manage nodes.

#include <algorithm>
#include <chrono>

#include "manager/acts.h"
#include "manager/node_keeper.h"
#include "manager/requests.h"
#include "protocol/admin.pb.h"
#include "protocol/convert.h"
#include "protocol/methods.h"

namespace heddle::manager {
namespace {

using cluster::Cluster;

void end_decommissioning(const Context& context, const Act& act, Done<> done) {
  done = audited(act, std::move(done));
  if (!turn_down(check_administrator(context, act.actor), done)) {
    const auto work = [](Cluster& cluster) {
      cluster.end_decommissioning();
      return Outcome<>();
    };
    perform(context, work, std::move(done));
  }
}

void refresh_nodes(const Context& context, const rpc::Caller& caller,
                   const proto::RefreshNodesRequest& request, rpc::Reply reply) {
  using Request = proto::RefreshNodesRequest;
  Done<> done = rpc_answer(std::move(reply), empty_response<proto::RefreshNodesResponse>);
  Act act = admin_act(actor_of(caller), "refreshNodes");
  act.details.emplace_back("TYPE", Request::DecommissionType_Name(request.decommission_type()));
  if (request.decommission_type() == Request::FORCEFUL) {
    end_decommissioning(context, act, std::move(done));
    return;
  }
  std::optional<Duration> timeout;
  if (request.has_decommission_timeout()) {
    timeout = std::chrono::seconds(std::max(request.decommission_timeout(), -1));
  }
  const bool is_graceful = request.decommission_type() == Request::GRACEFUL;
  done(administer(context, act, [&] {
    return refresh_outcome(context.nodes.refresh_lists(is_graceful, timeout),
                           "refresh the lists of nodes");
  }));
}

void list_decommissioning(const Context& context, const rpc::Caller& caller,
                          const proto::CheckForDecommissioningNodesRequest& /*request*/,
                          rpc::Reply reply) {
  if (turn_down(context.policy.may_administer(caller.name), reply)) {
    return;
  }
  context.owner.then(answering(
      std::move(reply),
      [](Cluster& cluster) -> Outcome<std::vector<NodeId>> {
        return cluster.present_nodes(NodeState::kDecommissioning);
      },
      [](const std::vector<NodeId>& ids) {
        proto::CheckForDecommissioningNodesResponse response;
        for (const NodeId& id : ids) {
          protocol::write(id, *response.add_decommissioning_nodes());
        }
        return response;
      }));
}

void update_sizes(const Context& context, const rpc::Caller& caller,
                  const proto::UpdateNodeResourceRequest& request, rpc::Reply reply) {
  resize_nodes(context, actor_of(caller), read_node_sizes(request, context.issuer.types),
               rpc_answer(std::move(reply), empty_response<proto::UpdateNodeResourceResponse>));
}

void refresh_sizes(const Context& context, const rpc::Caller& caller,
                   const proto::RefreshNodesResourcesRequest& /*request*/, rpc::Reply reply) {
  const auto work = [&context] {
    return refresh_outcome(context.nodes.refresh_sizes(), "refresh the sizes of nodes");
  };
  answer(administer(context, admin_act(actor_of(caller), "refreshNodesResources"), work),
         std::move(reply), empty_response<proto::RefreshNodesResourcesResponse>);
}

}  // namespace

void add_node_commands(rpc::Service& service, const Context& context) {
  const auto shared = std::cref(context);
  service.add(protocol::kRefreshNodes, std::bind_front(refresh_nodes, shared));
  service.add(protocol::kCheckForDecommissioningNodes,
              std::bind_front(list_decommissioning, shared));
  service.add(protocol::kUpdateNodeResource, std::bind_front(update_sizes, shared));
  service.add(protocol::kRefreshNodesResources, std::bind_front(refresh_sizes, shared));
}

}  // namespace heddle::manager
