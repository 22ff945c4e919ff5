// The calls of the administration protocol that change labels.

#include "manager/acts.h"
#include "protocol/labels.h"
#include "protocol/methods.h"

namespace heddle::manager {
namespace {

template <class Request, class Response>
void change_label_set(const Context& context, const rpc::Caller& caller, const Request& request,
                      rpc::Reply reply) {
  change_labels(context, actor_of(caller), protocol::read(request), false,
                rpc_answer(std::move(reply), empty_response<Response>));
}

void assign_labels(const Context& context, const rpc::Caller& caller,
                   const proto::ReplaceLabelsOnNodeRequest& request, rpc::Reply reply) {
  change_labels(context, actor_of(caller), protocol::read(request), request.fail_on_unknown_nodes(),
                rpc_answer(std::move(reply), empty_response<proto::ReplaceLabelsOnNodeResponse>));
}

}  // namespace

void add_label_commands(rpc::Service& service, const Context& context) {
  const auto shared = std::cref(context);
  service.add(protocol::kAddToClusterNodeLabels,
              std::bind_front(change_label_set<proto::AddToClusterNodeLabelsRequest,
                                               proto::AddToClusterNodeLabelsResponse>,
                              shared));
  service.add(protocol::kRemoveFromClusterNodeLabels,
              std::bind_front(change_label_set<proto::RemoveFromClusterNodeLabelsRequest,
                                               proto::RemoveFromClusterNodeLabelsResponse>,
                              shared));
  service.add(protocol::kReplaceLabelsOnNodes, std::bind_front(assign_labels, shared));
}

}  // namespace heddle::manager
