// The calls of the administration protocol that read the site's files again.

#include "base/log.h"
#include "manager/acts.h"
#include "protocol/admin.pb.h"
#include "protocol/methods.h"

namespace heddle::manager {
namespace {

// `what` follows "Failed to".
template <class Request, class Response>
void add_site_refresh(rpc::Service& service, const Context& context,
                      rpc::Method<Request, Response> method, std::string_view what,
                      std::function<Applied()> refresh) {
  auto work = [what, refresh = std::move(refresh)] { return refresh_outcome(refresh(), what); };
  service.add(method, [&context, method, work](const rpc::Caller& caller,
                                               const Request& /*request*/, rpc::Reply reply) {
    answer(administer(context, admin_act(actor_of(caller), method.name), work), std::move(reply),
           empty_response<Response>);
  });
}

// The manager does not start with it enabled, so this is also what Hadoop would say.
void refresh_service_acls(const Context& context, const rpc::Caller& caller,
                          const proto::RefreshServiceAclsRequest& /*request*/, rpc::Reply reply) {
  const auto work = []() -> Outcome<> {
    return refuse(FaultKind::kRefused,
                  "Service Authorization (hadoop.security.authorization) not enabled.");
  };
  turn_down(administer(context, admin_act(actor_of(caller), "refreshServiceAcls"), work), reply);
}

}  // namespace

rpc::Service admin_service(const Context& context, access::Policy& policy,
                           const config::Site& site) {
  const auto files = std::make_shared<const config::Site>(site);
  const auto from_files = [files](auto take_over) {
    return [files, take_over]() -> Applied {
      config::Site fresh = files->reload();
      HEDDLE_TRY(take_over(fresh));
      for (const config::Problem& warning : fresh.warnings()) {
        log::warn("{}", to_string(warning));
      }
      return {};
    };
  };
  Refresher& refresher = context.refresher;

  rpc::Service service(protocol::kAdminProtocol);
  add_site_refresh(service, context, protocol::kRefreshQueues, "re-init queues",
                   [&refresher] { return refresher.refresh(); });
  add_site_refresh(service, context, protocol::kRefreshClusterMaxPriority,
                   "refresh the highest priority",
                   from_files(std::bind_front(&Refresher::refresh_maximum_priority, &refresher)));
  add_site_refresh(service, context, protocol::kRefreshAdminAcls, "refresh the administrators",
                   from_files(std::bind_front(&access::Policy::refresh_administrators, &policy)));
  add_site_refresh(service, context, protocol::kRefreshSuperUserGroupsConfiguration,
                   "refresh the proxy users",
                   from_files(std::bind_front(&access::Policy::refresh_proxy_users, &policy)));
  service.add(protocol::kRefreshServiceAcls,
              std::bind_front(refresh_service_acls, std::cref(context)));
  return service;
}

}  // namespace heddle::manager
