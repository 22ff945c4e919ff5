#include "cli/job/launcher.h"

#include "protocol/containers.pb.h"
#include "protocol/convert.h"
#include "protocol/methods.h"
#include "protocol/tokens.h"

namespace heddle::cli {
namespace {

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
  const ContainerId id = protocol::read(container.id());
  const auto node = nodes_.find(protocol::read(container.node_id()));
  if (node == nodes_.end()) {
    failed_(id, "the manager sent no token for its node");
    return;
  }
  job_.set_index(index);
  proto::StartContainersRequest request;
  proto::StartContainerRequest& start = *request.add_start_container_request();
  *start.mutable_container_token() = container.container_token();
  *start.mutable_container_launch_context() = launch_context(job_, "run-task");
  for (const wire::File& file : job_.files()) {
    add_local_file(file, *start.mutable_container_launch_context());
  }
  node->second.call(protocol::kStartContainers, request,
                    [failed = failed_, id](rpc::CallResult<proto::StartContainersResponse> answer) {
                      if (!answer) {
                        failed(id, answer.error().message);
                      } else if (!answer->failed_requests().empty()) {
                        failed(id, answer->failed_requests(0).exception().message());
                      }
                    });
}

}  // namespace heddle::cli
