#include "node/service/manager_link.h"

#include <algorithm>

#include "base/clock.h"
#include "base/log.h"
#include "base/version.h"
#include "node/service/messages.h"
#include "protocol/convert.h"
#include "protocol/tokens.pb.h"
#include "protocol/tracker.pb.h"

namespace heddle::node {
namespace {

constexpr Duration kUsualHeartbeat = std::chrono::seconds(1);
constexpr Duration kLongestHeartbeat = std::chrono::hours(1);

// Retries slow down to the pace of heartbeats, which any manager can bear.
constexpr Duration kFirstRetry{20};

template <class Response>
void accept_keys(const Response& response, Trust& trust) {
  if (response.has_container_token_master_key()) {
    trust.accept(KeyKind::kContainer, protocol::read(response.container_token_master_key()));
  }
  if (response.has_nm_token_master_key()) {
    trust.accept(KeyKind::kNode, protocol::read(response.nm_token_master_key()));
  }
  if constexpr (requires { response.rm_identifier(); }) {
    trust.manager_id = response.rm_identifier();
    trust.tokens_carry_wishes = response.tokens_carry_wishes();
  }
}

// What has changed since it was told is kept.
template <class News>
void forget_told(News& news, const News& told) {
  std::erase_if(news, [&told](const auto& entry) {
    const auto said = told.find(entry.first);
    return said != told.end() && said->second == entry.second;
  });
}

}  // namespace

std::string node_version() {
  return fmt::format("{}{}{}", kHadoopVersion, kOwnVersionMark, version());
}

ManagerLink::ManagerLink(Tools tools, std::string user, Listener listener)
    : tools_(tools),
      listener_(std::move(listener)),
      client_(tools.network, rpc::ClientOptions{.protocol = std::string(protocol::kTrackerProtocol),
                                                .user = std::move(user)}
                                 .at(tools.settings.managers)),
      label_(tools.settings.label_resync),
      size_(tools.settings.offer.resources) {}

void ManagerLink::start_as(std::optional<std::string> label) {
  if (label) {
    label_.set(*std::move(label));
  }
  if (!std::exchange(is_started_, true)) {
    call_now();
  }
}

template <class Request, class Response, class Then>
void ManagerLink::call(rpc::Method<Request, Response> method, const Request& request, Then then) {
  is_calling_ = true;
  client_.call(method, request, [this, then = std::move(then)](auto answer) mutable {
    // Here on the network thread, so that they are in before the first token that needs them.
    if (answer) {
      accept_keys(*answer, tools_.trust);
    }
    tools_.owner.post([this, then = std::move(then), answer = std::move(answer)] {
      is_calling_ = false;
      if (!answer) {
        failed(answer.error());
        return;
      }
      label_.answered(answer->are_node_labels_accepted_by_rm(), answer->diagnostics_message());
      then(*answer);
      last_failure_.clear();
      retry_delay_ = {};
    });
  });
}

void ManagerLink::report_end(const ContainerReport& report) {
  unheard_[report.grant.id] = report;
  hurry();
}

void ManagerLink::hurry() {
  if (is_started_ && last_failure_.empty()) {
    call_after({});
  }
}

void ManagerLink::report_logs(AggregationReport report) {
  const ApplicationId id = report.application;
  logs_[id] = std::move(report);
}

void ManagerLink::call_now() {
  ++alarm_;
  if (is_silent_ || is_calling_) {
    return;
  }
  if (is_registered_) {
    send_heartbeat();
  } else {
    send_registration();
  }
}

void ManagerLink::call_after(Duration delay) {
  tools_.owner.after(delay, [this, alarm = ++alarm_] {
    if (alarm == alarm_) {
      call_now();
    }
  });
}

void ManagerLink::write_node_status(proto::NodeStatus& out) const {
  protocol::write(tools_.node.id, *out.mutable_node_id());
  out.set_response_id(response_id_);
  proto::NodeHealthStatus& health = *out.mutable_node_health_status();
  const HealthReport found = tools_.health.report();
  health.set_is_node_healthy(found.is_healthy);
  health.set_health_report(found.text);
  health.set_last_health_report_time(epoch_ms(found.checked));
  const Utilization used = tools_.monitor.utilization();
  write_usage(used.containers, *out.mutable_containers_utilization());
  write_usage(used.machine, *out.mutable_node_utilization());
  const ResourceTypes& types = tools_.settings.offer.types;
  for (const ContainerReport* report : tools_.containers.live()) {
    write_status(*report, types, *out.add_containers_statuses());
  }
  for (const auto& [id, report] : unheard_) {
    write_status(report, types, *out.add_containers_statuses());
  }
  for (const auto& [id, size] : grown_) {
    proto::Container& container = *out.add_increased_containers();
    protocol::write(id, *container.mutable_id());
    protocol::write(size, types, *container.mutable_resource());
  }
}

void ManagerLink::send_registration() {
  const Offer& offer = tools_.settings.offer;
  response_id_ = 0;
  proto::RegisterNodeManagerRequest request;
  protocol::write(tools_.node.id, *request.mutable_node_id());
  request.set_http_port(tools_.node.http_port);
  request.set_nm_version(node_version());
  request.set_remembers_starts(tools_.node.is_inherited);
  protocol::write(size_, offer.types, *request.mutable_resource());
  protocol::write(Resources::of(offer.machine.memory_mb, offer.machine.cores), offer.types,
                  *request.mutable_physical_resource());
  write_node_status(*request.mutable_node_status());
  for (const auto& reports : {tools_.containers.live(), tools_.containers.ended()}) {
    for (const ContainerReport* report : reports) {
      write_status(*report, offer.types, *request.add_container_statuses());
    }
  }
  for (const ApplicationId& id : tools_.containers.applications()) {
    protocol::write(id, *request.add_running_applications());
  }
  label_.repeat();
  if (const Instant now = steady_now(); label_.is_due(now)) {
    label_.write(now, *request.mutable_node_labels());
  }
  call(protocol::kRegisterNodeManager, request,
       [this](const auto& response) { registered(response); });
}

void ManagerLink::registered(const proto::RegisterNodeManagerResponse& response) {
  if (response.node_action() == proto::SHUTDOWN) {
    dismiss(response.diagnostics_message());
    return;
  }
  log::info("Registered with the manager at {} as {}", to_string(client_.address()),
            to_string(tools_.node.id));
  is_registered_ = true;
  if (response.has_resource()) {
    take_size(response.resource());
  }
  if (listener_.first_registered) {
    std::exchange(listener_.first_registered, nullptr)();
  }
  call_now();
}

void ManagerLink::send_heartbeat() {
  proto::NodeHeartbeatRequest request;
  request.set_rm_identifier(tools_.trust.manager_id);
  write_node_status(*request.mutable_node_status());
  if (const auto key = tools_.trust.container_keys.current()) {
    protocol::write(*key, *request.mutable_last_known_container_token_master_key());
  }
  if (const auto key = tools_.trust.node_keys.current()) {
    protocol::write(*key, *request.mutable_last_known_nm_token_master_key());
  }
  if (const Instant now = steady_now(); label_.is_due(now)) {
    label_.write(now, *request.mutable_node_labels());
  }
  for (const auto& [id, report] : logs_) {
    proto::LogAggregationReport& out = *request.add_log_aggregation_reports_for_apps();
    protocol::write(id, *out.mutable_application_id());
    out.set_log_aggregation_status(static_cast<proto::LogAggregationStatus>(report.status));
    out.set_diagnostics(report.diagnostics);
  }
  // If a failed heartbeat did arrive, the manager takes this one for a repeat and does not read it.
  Told told;
  if (last_failure_.empty()) {
    told.grown = grown_;
    told.logs = logs_;
    for (const auto& [id, report] : unheard_) {
      told.ended.push_back(id);
    }
  }
  call(protocol::kNodeHeartbeat, request,
       [this, told = std::move(told)](const auto& response) { heard(response, told); });
}

void ManagerLink::heard(const proto::NodeHeartbeatResponse& response, const Told& told) {
  switch (response.node_action()) {
    case proto::SHUTDOWN: dismiss(response.diagnostics_message()); return;
    case proto::RESYNC: resync(response.diagnostics_message()); return;
    case proto::NORMAL: break;
  }
  if (!last_failure_.empty()) {
    log::info("The manager at {} answers again", to_string(client_.address()));
  }
  response_id_ = response.response_id();
  for (const ContainerId& id : told.ended) {
    unheard_.erase(id);
  }
  forget_told(grown_, told.grown);
  forget_told(logs_, told.logs);
  obey(response);
  const Duration asked(response.next_heart_beat_interval());
  const Duration interval =
      asked.count() > 0 ? std::min(asked, kLongestHeartbeat) : kUsualHeartbeat;
  call_after(unheard_.empty() ? interval : Duration());
}

void ManagerLink::obey(const proto::NodeHeartbeatResponse& response) {
  Containers& containers = tools_.containers;
  for (const proto::ContainerId& id : response.containers_to_be_removed_from_nm()) {
    containers.forget(protocol::read(id));
  }
  for (const proto::ContainerId& id : response.containers_to_cleanup()) {
    containers.stop(protocol::read(id),
                    {exit_status::kKilledByManager, "Container Killed by ResourceManager"});
  }
  for (const proto::ApplicationId& id : response.applications_to_cleanup()) {
    containers.finish(protocol::read(id));
  }
  for (const proto::SignalContainerRequest& request : response.containers_to_signal()) {
    containers.signal(protocol::read(request.container_id()),
                      static_cast<ContainerSignal>(request.command()));
  }
  for (const proto::Container& container : response.containers_to_update()) {
    update(container);
  }
  if (response.has_resource()) {
    take_size(response.resource());
  }
}

// As in YARN, it is the size that the node gives if it has to register again.
void ManagerLink::take_size(const proto::Resource& size) {
  const ResourceTypes& types = tools_.settings.offer.types;
  const Outcome<Resources> given = protocol::read(size, types, protocol::UnknownTypes::kIgnore);
  if (given && std::exchange(size_, *given) != *given) {
    log::info("The manager has changed this node's size to {}", types.describe(size_));
    listener_.resized(size_);
  }
}

// The token comes straight from the manager, so its signature need not be checked.
void ManagerLink::update(const proto::Container& container) {
  proto::ContainerTokenIdentifier token;
  if (!rpc::parse(container.container_token().identifier(), token)) {
    return;
  }
  const Outcome<Grant> grant = read_grant(token, tools_.settings.offer.types);
  const Outcome<> resized =
      grant ? tools_.containers.resize(*grant) : std::unexpected(grant.error());
  if (!resized) {
    // The master may have brought the same token first.
    log::debug("The manager's change of a container is left out: {}", resized.error().message);
  }
}

void ManagerLink::resync(const std::string& reason) {
  log::warn("The manager wants this node to register again: {}", reason);
  is_registered_ = false;
  if (!tools_.settings.keep_containers_on_resync) {
    tools_.containers.stop_all(
        {exit_status::kKilledByManager, "Container killed because its node registers again."});
  }
  // Not at once, lest a manager that keeps asking makes us spin.
  call_after(kFirstRetry);
}

void ManagerLink::dismiss(const std::string& reason) {
  is_registered_ = false;
  if (!std::exchange(is_silent_, true)) {
    listener_.dismissed({"the manager told this node to shut down: " + reason});
  }
}

void ManagerLink::failed(const rpc::CallError& error) {
  label_.repeat();
  const std::string cause = error.message.empty() ? "no cause is given" : error.message;
  if (std::exchange(last_failure_, cause) != cause && !is_silent_) {
    log::warn("A call to the manager at {} failed, and will be tried until it works: {}",
              to_string(client_.address()), cause);
  }
  retry_delay_ = std::clamp(retry_delay_ * 2, kFirstRetry, kUsualHeartbeat);
  call_after(retry_delay_);
}

void ManagerLink::leave(std::move_only_function<void()> done) {
  // A registration that is under way may have arrived.
  if (!is_registered_ && !is_calling_) {
    done();
    return;
  }
  proto::UnRegisterNodeManagerRequest request;
  protocol::write(tools_.node.id, *request.mutable_node_id());
  client_.call(protocol::kUnRegisterNodeManager, request,
               [done = std::move(done)](const auto& answer) mutable {
                 if (!answer) {
                   log::warn("Cannot unregister: {}", answer.error().message);
                 }
                 done();
               });
}

}  // namespace heddle::node
