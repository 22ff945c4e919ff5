// The calls of the administration protocol about users' groups.

#include "base/log.h"
#include "manager/services.h"
#include "protocol/admin.pb.h"
#include "protocol/methods.h"

namespace heddle::manager {
namespace {

// Anyone may ask, as in YARN.
void groups_of_user(const Context& context, const rpc::Caller& /*caller*/,
                    const proto::GetGroupsForUserRequest& request, rpc::Reply reply) {
  proto::GetGroupsForUserResponse response;
  if (request.user().size() <= access::kMaxNameBytes) {
    const Principal principal = context.policy.principal(request.user());
    response.mutable_groups()->Add(principal.groups.begin(), principal.groups.end());
  }
  reply.send(response);
}

void refresh_groups(const Context& context, const rpc::Caller& caller,
                    const proto::RefreshUserToGroupsMappingsRequest& /*request*/,
                    rpc::Reply reply) {
  if (turn_down(context.policy.may_administer(caller.name), reply)) {
    return;
  }
  context.policy.forget_groups();
  log::info("Users' groups were refreshed by {}", caller.name);
  reply.send(proto::RefreshUserToGroupsMappingsResponse());
}

}  // namespace

void add_group_calls(rpc::Service& service, const Context& context) {
  const auto shared = std::cref(context);
  service.add(protocol::kGetGroupsForUser, std::bind_front(groups_of_user, shared));
  service.add(protocol::kRefreshUserToGroupsMappings, std::bind_front(refresh_groups, shared));
}

}  // namespace heddle::manager
