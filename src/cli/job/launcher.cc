#include "cli/job/launcher.h"

#include <optional>
#include <vector>

#include "base/clock.h"
#include "protocol/containers.pb.h"
#include "protocol/convert.h"
#include "protocol/methods.h"
#include "protocol/tokens.h"

namespace heddle::cli {
namespace {

// As long as Hadoop's own masters wait for a node.
constexpr Duration kPatienceWithNode = std::chrono::minutes(3);
constexpr Duration kPauseForNode{250};

void add_local_file(const wire::File& file, proto::ContainerLaunchContext& context) {
  auto& entry = *context.add_local_resources();
  entry.set_key(file.name());
  proto::LocalResource& resource = *entry.mutable_value();
  resource.mutable_resource()->set_scheme("file");
  resource.mutable_resource()->set_port(-1);
  resource.mutable_resource()->set_file(file.path());
  resource.set_size(file.size());
  resource.set_timestamp(file.modified_ms());
  resource.set_type(proto::FILE);
  resource.set_visibility(proto::APPLICATION);
}

std::optional<std::string> failure_in(
    const rpc::CallResult<proto::StartContainersResponse>& answer) {
  if (!answer) {
    return answer.error().message;
  }
  if (answer->failed_requests().empty()) {
    return std::nullopt;
  }
  // That is the answer if an earlier try got through.
  const std::string& cause = answer->failed_requests(0).exception().message();
  return cause.contains("relaunch the same container") ? std::nullopt : std::optional(cause);
}

}  // namespace

void Launcher::accept(const proto::NMToken& token) {
  const NodeId node = protocol::read(token.node_id());
  nodes_.erase(node);
  nodes_.try_emplace(
      node, network_,
      rpc::ClientOptions{.address = {node.host, static_cast<std::uint16_t>(node.port)},
                         .protocol = std::string(protocol::kContainersProtocol),
                         .token = protocol::to_rpc(token.token())});
}

void Launcher::launch(const proto::Container& container, int index) {
  send({.container = container, .index = index, .first_try = steady_now()});
}

void Launcher::try_again(const proto::AllocateResponse& news) {
  std::vector<Start> due;
  std::unique_lock lock(unanswered_->mutex);
  for (const proto::ContainerStatus& status : news.completed_container_statuses()) {
    unanswered_->starts.erase(protocol::read(status.container_id()));
  }
  for (auto& [id, start] : unanswered_->starts) {
    if (start.next_try <= steady_now()) {
      due.push_back(start);
    }
  }
  lock.unlock();
  for (Start& start : due) {
    send(std::move(start));
  }
}

void Launcher::send(Start start) {
  const proto::Container& container = start.container;
  const ContainerId id = protocol::read(container.id());
  const auto node = nodes_.find(protocol::read(container.node_id()));
  if (node == nodes_.end()) {
    failed_(id, "the manager sent no token for its node");
    return;
  }
  job_.set_index(start.index);
  proto::StartContainersRequest request;
  proto::StartContainerRequest& one = *request.add_start_container_request();
  *one.mutable_container_token() = container.container_token();
  *one.mutable_container_launch_context() = launch_context(job_, "run-task");
  for (const wire::File& file : job_.files()) {
    add_local_file(file, *one.mutable_container_launch_context());
  }
  start.next_try = Instant::max();
  std::unique_lock lock(unanswered_->mutex);
  unanswered_->starts.insert_or_assign(id, std::move(start));
  lock.unlock();
  node->second.call(protocol::kStartContainers, request,
                    [failed = failed_, unanswered = unanswered_, id](const auto& answer) {
                      const bool is_away = !answer && !answer.error().is_remote();
                      if (unanswered->settle(id, is_away)) {
                        if (const std::optional<std::string> cause = failure_in(answer)) {
                          failed(id, *cause);
                        }
                      }
                    });
}

bool Launcher::Unanswered::settle(const ContainerId& id, bool is_node_away) {
  const std::scoped_lock lock(mutex);
  const auto found = starts.find(id);
  if (found == starts.end()) {
    return false;
  }
  if (is_node_away && steady_now() < found->second.first_try + kPatienceWithNode) {
    found->second.next_try = steady_now() + kPauseForNode;
    return false;
  }
  starts.erase(found);
  return true;
}

}  // namespace heddle::cli
