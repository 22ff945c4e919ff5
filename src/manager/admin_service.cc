// The administration protocol.

#include "manager/acts.h"
#include "protocol/admin.pb.h"
#include "protocol/methods.h"

namespace heddle::manager {
namespace {

void refresh_queues(const Context& context, const rpc::Caller& caller,
                    const proto::RefreshQueuesRequest& /*request*/, rpc::Reply reply) {
  const auto work = [&context] {
    return refresh_outcome(context.refresher.refresh(), "re-init queues");
  };
  answer(administer(context, admin_act(actor_of(caller), "refreshQueues"), work), std::move(reply),
         empty_response<proto::RefreshQueuesResponse>);
}

}  // namespace

rpc::Service admin_service(const Context& context) {
  rpc::Service service(protocol::kAdminProtocol);
  service.add(protocol::kRefreshQueues, std::bind_front(refresh_queues, std::cref(context)));
  return service;
}

}  // namespace heddle::manager
