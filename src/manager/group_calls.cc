// The calls of the administration protocol about users' groups.

#include "base/workers.h"
#include "manager/acts.h"
#include "protocol/admin.pb.h"
#include "protocol/methods.h"

namespace heddle::manager {
namespace {

constexpr Workers::Limits kGroupLookUps{
    .threads = 4, .threads_for_each_caller = 1, .waiting_for_each_caller = 256};

// Anyone may ask, as in YARN, and of any name, so the look-up must not hold up the port.
void groups_of_user(const Context& context, const std::shared_ptr<Workers>& workers,
                    const rpc::Caller& caller, const proto::GetGroupsForUserRequest& request,
                    rpc::Reply reply) {
  if (request.user().size() > access::kMaxNameBytes) {
    reply.send(proto::GetGroupsForUserResponse());
    return;
  }
  workers->post(caller_key(caller.peer, caller.name),
                [&context, user = request.user(), back = std::move(reply)]() mutable {
                  const Principal principal = context.policy.principal(user);
                  proto::GetGroupsForUserResponse response;
                  response.mutable_groups()->Add(principal.groups.begin(), principal.groups.end());
                  back.send(response);
                });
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
  const auto workers = std::make_shared<Workers>("groups", kGroupLookUps);
  service.add(protocol::kGetGroupsForUser, std::bind_front(groups_of_user, shared, workers));
  service.add(protocol::kRefreshUserToGroupsMappings, std::bind_front(refresh_groups, shared));
}

}  // namespace heddle::manager
