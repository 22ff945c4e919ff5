#pragma once

#include <string_view>

#include "access/policy.h"
#include "model/resources.h"
#include "node/launch/launcher.h"
#include "node/lifecycle/containers.h"
#include "node/service/trust.h"
#include "node/system/executor.h"
#include "protocol/methods.h"
#include "rpc/server.h"

namespace heddle::node {

// The container management protocol. Tokens are checked and requests read on the network thread;
// the rest is done on the owner's. A caller reaches only its own application's containers.
class ContainerService {
 public:
  struct Tools {
    Executor& owner;
    Containers& containers;
    Trust& trust;
    const access::Policy& policy;
    const ResourceTypes& types;
    const NodeAddress& node;
  };

  explicit ContainerService(Tools tools) : tools_(tools) {}

  // For ServerOptions.
  [[nodiscard]] rpc::Service service();
  [[nodiscard]] Result<rpc::TokenSecret> token_secret(std::string_view identifier) const;

 private:
  void start(const rpc::Caller& caller, const proto::StartContainersRequest& request,
             rpc::Reply reply);
  void update(const rpc::Caller& caller, const proto::ContainerUpdateRequest& request,
              rpc::Reply reply);
  void stop(const ApplicationId& caller, const proto::StopContainersRequest& request,
            rpc::Reply reply);
  void report(const ApplicationId& caller, const proto::GetContainerStatusesRequest& request,
              rpc::Reply reply);
  void signal(const ApplicationId& caller, const proto::SignalContainerRequest& request,
              rpc::Reply reply);

  [[nodiscard]] Outcome<> check_reach(const ApplicationId& caller, const ContainerId& id) const;

  Tools tools_;
};

}  // namespace heddle::node
