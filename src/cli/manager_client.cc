#include "cli/manager_client.h"

#include <thread>

#include "access/accounts.h"
#include "cli/invoked_site.h"
#include "protocol/convert.h"

namespace heddle::cli {
namespace {

using namespace std::chrono_literals;

std::string advice_on(const Origin& origin, const config::Site& site) {
  if (!origin.file.empty() && origin.line == 0) {
    return fmt::format("\nIs the manager running? Its address is from {}, set by -D.", origin.key);
  }
  if (!origin.file.empty()) {
    return fmt::format("\nIs the manager running? Its address is from {} at {}:{}.", origin.key,
                       origin.file, origin.line);
  }
  if (site.folder()) {
    return fmt::format(
        "\nIs the manager running? That is its default address: nothing in {} sets {}.",
        site.folder()->string(), origin.key);
  }
  return "\nThat is the manager's default address, since neither --config nor HADOOP_CONF_DIR "
         "names a configuration. `heddle up` starts a cluster on this machine.";
}

}  // namespace

Result<ManagerClient> ManagerClient::of(const Invocation& invocation, Port port) {
  auto site = load_site(invocation);
  ManagerClient client(site, port);
  HEDDLE_TRY(site.verdict());
  return client;
}

ManagerClient::ManagerClient(config::Site& site, Port port)
    : addresses_(config::read_manager_addresses(site)) {
  const bool is_admin = port == Port::kAdmin;
  const auto& [address, origin] = is_admin ? addresses_.admin : addresses_.client;
  advice_ = advice_on(origin, site);
  web_advice_ = advice_on(addresses_.web.origin, site);
  rpc::ClientOptions options{
      .address = address,
      .protocol = std::string(is_admin ? protocol::kAdminProtocol : protocol::kClientProtocol),
      .user = variable_of(site.environment(), "HADOOP_USER_NAME"),
      .connect_timeout = 5s,
      .call_timeout = 20s};
  if (options.user.empty()) {
    options.user = access::current_account().name;
  }
  if (auto target = variable_of(site.environment(), "HADOOP_PROXY_USER"); !target.empty()) {
    options.real_user = std::exchange(options.user, std::move(target));
  }
  user_ = options.user;
  client_ = std::make_unique<rpc::BlockingClient>(std::move(options));
}

Error ManagerClient::explain_failure(const rpc::CallError& error) {
  if (error.exception_class == rpc::kNoSuchMethodException) {
    return {"This needs Heddle's manager, and the one that answers is Hadoop's"};
  }
  return {error.message};
}

HttpClient ManagerClient::web() const {
  return {"the manager", to_string(addresses_.web.value), user_, web_advice_};
}

rpc::CallResult<proto::ApplicationReport> ManagerClient::report(const ApplicationId& id,
                                                                const std::stop_token& stop) {
  proto::GetApplicationReportRequest request;
  protocol::write(id, *request.mutable_application_id());
  return HEDDLE_TRY(call(protocol::kGetApplicationReport, request, stop)).application_report();
}

rpc::CallResult<std::optional<proto::QueueInfo>> ManagerClient::queue(const std::string& name,
                                                                      bool with_descendants) {
  proto::GetQueueInfoRequest request;
  request.set_queue_name(name);
  request.set_include_child_queues(with_descendants);
  request.set_recursive(with_descendants);
  auto response = HEDDLE_TRY(call(protocol::kGetQueueInfo, request));
  if (!response.has_queue_info()) {
    return std::nullopt;
  }
  return std::move(*response.mutable_queue_info());
}

rpc::CallResult<> ManagerClient::kill(const ApplicationId& id, const std::string& reason) {
  proto::KillApplicationRequest request;
  protocol::write(id, *request.mutable_application_id());
  if (!reason.empty()) {
    request.set_diagnostics(reason);
  }
  while (!HEDDLE_TRY(call(protocol::kForceKillApplication, request)).is_kill_completed()) {
    std::this_thread::sleep_for(50ms);
  }
  return {};
}

}  // namespace heddle::cli
