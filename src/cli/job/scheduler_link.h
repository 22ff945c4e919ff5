#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/result.h"
#include "model/ids.h"
#include "model/resources.h"
#include "protocol/master.pb.h"
#include "rpc/client.h"

namespace heddle::cli {

// A master's side of its protocol, for containers of one size. It rides out a manager that is away,
// has restarted or has failed over, and follows its token as the keys roll.
class SchedulerLink {
 public:
  SchedulerLink(std::vector<HostPort> schedulers, const proto::Token& token,
                const Resources& container_size);

  // Port 0 says that the master serves nothing.
  Result<> register_at(const HostPort& own_address, bool may_be_wrong);

  Result<proto::AllocateResponse> allocate(int wanted, const std::vector<ContainerId>& releases,
                                           float progress);

  Result<> finish(bool succeeded, const std::string& diagnostics);

 private:
  template <class Request, class Response>
  rpc::CallResult<Response> call(rpc::Method<Request, Response> method, const Request& request);

  void use_token(const proto::Token& token);
  Result<> register_again();

  std::vector<HostPort> schedulers_;
  Resources container_size_;
  std::unique_ptr<rpc::BlockingClient> client_;
  proto::RegisterApplicationMasterRequest registration_;
  std::int32_t response_id_ = 0;
  int known_to_want_ = 0;  // as the manager counts
};

}  // namespace heddle::cli
