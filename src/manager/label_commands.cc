// The calls of the administration protocol that change labels.

#include <absl/strings/str_join.h>

#include <set>

#include "base/log.h"
#include "base/text.h"
#include "manager/label_keeper.h"
#include "manager/requests.h"
#include "manager/services.h"
#include "protocol/labels.h"
#include "protocol/methods.h"

namespace heddle::manager {
namespace {

template <class Response>
void commit_edit(LabelKeeper& keeper, const std::string& user, LabelEdit wanted, rpc::Reply reply) {
  keeper.change(std::move(wanted), [user, reply = std::move(reply)](
                                       const LabelEdit& edit, const Outcome<>& changed) mutable {
    const std::string words = keep_tail(to_string(edit), kMaxReportBytes);
    if (turn_down(changed, reply)) {
      log::warn("A change of labels by {} was refused: {}: {}", user, words,
                changed.error().message);
      return;
    }
    log::info("The labels were changed by {}: {}", user, words);
    reply.send(Response());
  });
}

template <class Request, class Response>
void change_label_set(const Context& context, LabelKeeper& keeper, const rpc::Caller& caller,
                      const Request& request, rpc::Reply reply) {
  if (!turn_down(context.policy.may_administer(caller.name), reply)) {
    commit_edit<Response>(keeper, caller.name, protocol::read(request), std::move(reply));
  }
}

Outcome<> check_assignees(const AssignLabels& edit) {
  for (const auto& [node, labels] : edit.nodes) {
    HEDDLE_TRY(check_node_id(node));
  }
  return {};
}

// A node that has departed is still known.
Outcome<> check_assignees_known(const AssignLabels& edit, const view::Snapshot& snapshot) {
  std::set<NodeId> known;
  for (const view::NodeRow& row : snapshot.nodes()) {
    known.insert({row.id, NodeId{row.id.host, LabelMap::kWholeHost}});
  }
  std::vector<std::string> unknown;
  for (const auto& [node, labels] : edit.nodes) {
    if (!known.contains(node)) {
      unknown.push_back(to_string(node));
    }
  }
  if (!unknown.empty()) {
    return refuse(FaultKind::kRefused, "Failed to replace labels as there are unknown nodes:[{}]",
                  keep_tail(absl::StrJoin(unknown, ", "), kMaxReportBytes));
  }
  return {};
}

void assign_labels(const Context& context, LabelKeeper& keeper, const rpc::Caller& caller,
                   const proto::ReplaceLabelsOnNodeRequest& request, rpc::Reply reply) {
  if (turn_down(context.policy.may_administer(caller.name), reply)) {
    return;
  }
  AssignLabels edit = protocol::read(request);
  if (turn_down(check_assignees(edit), reply)) {
    return;
  }
  using Response = proto::ReplaceLabelsOnNodeResponse;
  if (!request.fail_on_unknown_nodes()) {
    commit_edit<Response>(keeper, caller.name, std::move(edit), std::move(reply));
    return;
  }
  auto finish = [&keeper, user = caller.name, edit = std::move(edit)](const auto& snapshot,
                                                                      rpc::Reply open) {
    if (!turn_down(check_assignees_known(edit, *snapshot), open)) {
      commit_edit<Response>(keeper, user, edit, std::move(open));
    }
  };
  context.owner.then([&context, finish = std::move(finish),
                      reply = std::move(reply)](cluster::Cluster& cluster) mutable {
    reply.defer(std::bind_front(std::move(finish), context.publisher.publish(cluster)));
  });
}

}  // namespace

void add_label_commands(rpc::Service& service, const Context& context, LabelKeeper& labels) {
  const auto shared = std::cref(context);
  const auto keeper = std::ref(labels);
  service.add(protocol::kAddToClusterNodeLabels,
              std::bind_front(change_label_set<proto::AddToClusterNodeLabelsRequest,
                                               proto::AddToClusterNodeLabelsResponse>,
                              shared, keeper));
  service.add(protocol::kRemoveFromClusterNodeLabels,
              std::bind_front(change_label_set<proto::RemoveFromClusterNodeLabelsRequest,
                                               proto::RemoveFromClusterNodeLabelsResponse>,
                              shared, keeper));
  service.add(protocol::kReplaceLabelsOnNodes, std::bind_front(assign_labels, shared, keeper));
}

}  // namespace heddle::manager
