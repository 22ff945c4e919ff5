#pragma once

#include <memory>
#include <stop_token>
#include <string>

#include "cli/command.h"
#include "cli/http_client.h"
#include "config/manager_addresses.h"
#include "model/ids.h"
#include "protocol/client.pb.h"
#include "protocol/methods.h"
#include "rpc/client.h"

namespace heddle::cli {

// One port of the site's manager, as this user. It retries nothing: a person wants to hear at once
// that the manager is not there, and where its address came from. Of a pair it finds the one that
// leads, and waits as long as a failover takes.
class ManagerClient {
 public:
  enum class Port { kClient, kAdmin };

  static Result<ManagerClient> of(const Invocation& invocation, Port port = Port::kClient);

  template <class Request, class Response>
  rpc::CallResult<Response> call(rpc::Method<Request, Response> method, const Request& request,
                                 const std::stop_token& stop = {}) {
    auto response = client_->call(method, request, stop);
    if (!response && response.error().kind == rpc::CallError::Kind::kTransport) {
      response.error().message += advice_;
    }
    return response;
  }

  // For a call that Hadoop's manager does not have.
  template <class Request, class Response>
  Result<Response> call_heddle(rpc::Method<Request, Response> method, const Request& request) {
    auto response = call(method, request);
    if (!response) {
      return std::unexpected(explain_failure(response.error()));
    }
    return *std::move(response);
  }

  rpc::CallResult<proto::ApplicationReport> report(const ApplicationId& id,
                                                   const std::stop_token& stop = {});

  // Empty if there is no such queue.
  rpc::CallResult<std::optional<proto::QueueInfo>> queue(const std::string& name,
                                                         bool with_descendants);

  // Returns once the manager says that the application has ended.
  rpc::CallResult<> kill(const ApplicationId& id, const std::string& reason = {});

  [[nodiscard]] const config::Managers& managers() const { return managers_; }

  // Of the manager that answered last, or else of the first.
  [[nodiscard]] const config::ManagerAddresses& addresses() const;

  // Of a pair, that of the one that leads now.
  Result<HttpClient> web();
  [[nodiscard]] const std::string& user() const { return user_; }

 private:
  ManagerClient(config::Site& site, Port port);

  static Error explain_failure(const rpc::CallError& error);

  config::Managers managers_;
  config::ManagerAddresses::Port port_;
  std::string advice_;
  std::string web_advice_;
  std::string user_;
  std::unique_ptr<rpc::BlockingClient> client_;
};

// The name that this command goes by, and how long it waits for a server.
rpc::ClientOptions command_options(const config::Site& site, std::string_view protocol);

// For a caller that treats all failures alike.
template <class T>
Result<T> plainly(rpc::CallResult<T> result) {
  if (!result) {
    return fail("{}", result.error().message);
  }
  if constexpr (std::is_void_v<T>) {
    return {};
  } else {
    return *std::move(result);
  }
}

}  // namespace heddle::cli
