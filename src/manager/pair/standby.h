#pragma once

#include <memory>
#include <mutex>

#include "access/policy.h"
#include "manager/pair/transitions.h"
#include "manager/ports.h"
#include "rpc/server.h"
#include "web/pair_routes.h"
#include "web/server.h"

namespace heddle::manager {

// What a standby serves on its ports for administrators and the web.
class Standby {
 public:
  static Result<std::unique_ptr<Standby>> open(config::Site site, const Ports& ports,
                                               Transitions& transitions);

  explicit Standby(config::Site& site) : policy_(site) {}

  void show(web::StandbyFacts facts);

 private:
  web::StandbyFacts facts();

  access::Policy policy_;
  std::mutex mutex_;
  web::StandbyFacts facts_;
  rpc::Network network_{1};
  std::unique_ptr<rpc::Server> admin_;
  std::unique_ptr<web::Server> web_;
};

}  // namespace heddle::manager
