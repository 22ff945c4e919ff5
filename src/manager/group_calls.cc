// The calls of the administration protocol about users' groups.

#include "manager/acts.h"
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
  const auto work = [&context] {
    context.policy.forget_groups();
    return Outcome<>();
  };
  answer(administer(context, admin_act(actor_of(caller), "refreshUserToGroupsMappings"), work),
         std::move(reply), empty_response<proto::RefreshUserToGroupsMappingsResponse>);
}

}  // namespace

void add_group_calls(rpc::Service& service, const Context& context) {
  const auto shared = std::cref(context);
  service.add(protocol::kGetGroupsForUser, std::bind_front(groups_of_user, shared));
  service.add(protocol::kRefreshUserToGroupsMappings, std::bind_front(refresh_groups, shared));
}

}  // namespace heddle::manager
