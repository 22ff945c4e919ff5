// The administration protocol.

#include "base/log.h"
#include "manager/services.h"
#include "protocol/admin.pb.h"
#include "protocol/methods.h"

namespace heddle::manager {
namespace {

void refresh_queues(const Context& context, const rpc::Caller& caller,
                    const proto::RefreshQueuesRequest& /*request*/, rpc::Reply reply) {
  if (turn_down(context.policy.may_administer(caller.name), reply)) {
    return;
  }
  if (const Result<> refreshed = context.refresher.refresh(); !refreshed) {
    const std::string& errors = refreshed.error().message;
    log::warn("A refresh of the queues by {} was refused: {}", caller.name, errors);
    reply.fail(protocol::to_remote(
        {FaultKind::kRefused, "Failed to re-init queues; the old ones stay in force:\n" + errors}));
    return;
  }
  log::info("The queues were refreshed by {}", caller.name);
  reply.send(proto::RefreshQueuesResponse());
}

}  // namespace

rpc::Service admin_service(const Context& context) {
  rpc::Service service(protocol::kAdminProtocol);
  service.add(protocol::kRefreshQueues, std::bind_front(refresh_queues, std::cref(context)));
  return service;
}

}  // namespace heddle::manager
