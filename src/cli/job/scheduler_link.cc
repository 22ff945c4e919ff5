#include "cli/job/scheduler_link.h"

#include <algorithm>
#include <thread>

#include "base/clock.h"
#include "base/log.h"
#include "cli/manager_client.h"
#include "protocol/convert.h"
#include "protocol/faults.h"
#include "protocol/methods.h"
#include "protocol/tokens.h"

namespace heddle::cli {
namespace {

// As long as Hadoop's own masters wait for their manager.
constexpr Duration kManagerPatience = std::chrono::minutes(15);
constexpr Duration kFailoverPatience = std::chrono::seconds(20);

template <class Response>
bool must_register(const rpc::CallResult<Response>& response) {
  return !response && protocol::is_fault(response.error(), FaultKind::kMasterNotRegistered);
}

}  // namespace

SchedulerLink::SchedulerLink(std::vector<HostPort> schedulers, const proto::Token& token,
                             const Resources& container_size)
    : schedulers_(std::move(schedulers)), container_size_(container_size) {
  use_token(token);
}

void SchedulerLink::use_token(const proto::Token& token) {
  client_ = std::make_unique<rpc::BlockingClient>(
      rpc::ClientOptions{.protocol = std::string(protocol::kMasterProtocol),
                         .token = protocol::to_rpc(token),
                         .failover_patience = kFailoverPatience}
          .at(schedulers_));
}

template <class Request, class Response>
rpc::CallResult<Response> SchedulerLink::call(rpc::Method<Request, Response> method,
                                              const Request& request) {
  const Instant deadline = steady_now() + kManagerPatience;
  while (true) {
    auto response = client_->call(method, request);
    if (response || response.error().is_remote() || steady_now() > deadline) {
      return response;
    }
    log::warn("{}; trying again", response.error().message);
    std::this_thread::sleep_for(std::chrono::seconds(1));
  }
}

Result<> SchedulerLink::register_at(const HostPort& own_address, bool may_be_wrong) {
  registration_.set_host(own_address.host);
  registration_.set_rpc_port(own_address.port != 0 ? own_address.port : -1);
  registration_.set_tracking_url("");
  if (!may_be_wrong) {
    return register_again();
  }
  // A manager that was never reached there is more likely elsewhere than away: no patience.
  HEDDLE_TRY(plainly(client_->call(protocol::kRegisterApplicationMaster, registration_)));
  return {};
}

Result<> SchedulerLink::register_again() {
  HEDDLE_TRY(plainly(call(protocol::kRegisterApplicationMaster, registration_)));
  response_id_ = 0;
  known_to_want_ = 0;
  return {};
}

Result<proto::AllocateResponse> SchedulerLink::allocate(int wanted,
                                                        const std::vector<ContainerId>& releases,
                                                        float progress) {
  proto::AllocateRequest request;
  request.set_response_id(response_id_);
  request.set_progress(progress);
  for (const ContainerId& id : releases) {
    protocol::write(id, *request.add_release());
  }
  // The count is absolute. Said again, it would race with grants that are on their way.
  if (wanted != known_to_want_) {
    proto::ResourceRequest& ask = *request.add_ask();
    ask.mutable_priority()->set_priority(1);
    ask.set_resource_name("*");
    protocol::write(container_size_, {}, *ask.mutable_capability());
    ask.set_num_containers(wanted);
    ask.set_allocation_request_id(0);
    ask.mutable_execution_type_request()->set_execution_type(proto::GUARANTEED);
  }

  auto answer = call(protocol::kAllocate, request);
  if (must_register(answer)) {
    HEDDLE_TRY(register_again());
    return allocate(wanted, releases, progress);
  }
  auto response = HEDDLE_TRY(plainly(std::move(answer)));
  response_id_ = response.response_id();
  known_to_want_ = std::max(0, wanted - response.allocated_containers_size());
  if (response.has_am_rm_token()) {
    use_token(response.am_rm_token());
  }
  return response;
}

Result<> SchedulerLink::finish(bool succeeded, const std::string& diagnostics) {
  proto::FinishApplicationMasterRequest request;
  request.set_final_application_status(succeeded ? proto::APP_SUCCEEDED : proto::APP_FAILED);
  request.set_diagnostics(diagnostics);
  while (true) {
    auto answer = call(protocol::kFinishApplicationMaster, request);
    if (must_register(answer)) {
      HEDDLE_TRY(register_again());
    } else if (HEDDLE_TRY(plainly(std::move(answer))).is_unregistered()) {
      return {};
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

}  // namespace heddle::cli
