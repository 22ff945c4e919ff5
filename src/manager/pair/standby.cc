#include "manager/pair/standby.h"

#include <utility>

#include "manager/settings.h"
#include "protocol/methods.h"
#include "protocol/serving.h"
#include "web/conf.h"
#include "web/log_level.h"

namespace heddle::manager {

Result<std::unique_ptr<Standby>> Standby::open(config::Site site, const Ports& ports,
                                               Transitions& transitions) {
  auto standby = std::make_unique<Standby>(site);
  const access::Policy& policy = standby->policy_;
  const Settings settings = read_settings(site, policy);
  HEDDLE_TRY(site.verdict());
  Ports shared = HEDDLE_TRY(ports.share());

  rpc::Service admin(protocol::kAdminProtocol);
  admin.add_for_the_rest(
      [](const rpc::Caller& /*caller*/, std::string_view /*request*/, rpc::Reply reply) {
        reply.fail({rpc::kStandbyException, "This ResourceManager is a standby"});
      });
  standby->admin_ =
      HEDDLE_TRY(rpc::Server::bind(standby->network_, std::move(shared.admin),
                                   {.services = {std::move(admin), transitions.service(policy)},
                                    .gate = protocol::gate_of(policy),
                                    .limits = settings.rpc}));
  standby->admin_->serve();

  web::Routes routes;
  web::add_conf_route(routes, site, settings.web.secret_keys);
  web::add_log_level_routes(routes, policy);
  web::add_standby_routes(routes, std::bind_front(&Standby::facts, standby.get()));
  standby->web_ = HEDDLE_TRY(web::Server::bind(std::move(shared.web), settings.web, policy));
  standby->web_->serve(std::move(routes));
  return standby;
}

void Standby::show(web::StandbyFacts facts) {
  const std::scoped_lock lock(mutex_);
  facts_ = std::move(facts);
}

web::StandbyFacts Standby::facts() {
  const std::scoped_lock lock(mutex_);
  return facts_;
}

}  // namespace heddle::manager
