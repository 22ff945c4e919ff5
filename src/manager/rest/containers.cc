// The REST resources of live containers.

#include <absl/strings/ascii.h>

#include "manager/queries.h"
#include "manager/rest/call.h"
#include "web/url.h"

namespace heddle::manager::rest {
namespace {

using web::Json;

Json container_json(const cluster::ContainerInfo& container, const std::string& user,
                    const ResourceTypes& types) {
  const std::string node_url = "http://" + container.node->http_address;
  Json json;
  json["containerId"] = to_string(container.id);
  json["allocatedMB"] = container.size.memory_mb();
  json["allocatedVCores"] = container.size.vcores();
  for (std::size_t type = 0; type < types.size(); ++type) {
    json["allocatedResources"]["entry"].push_back(
        {{"key", types[type].name}, {"value", container.size[type]}});
  }
  json["assignedNodeId"] = json["nodeId"] = to_string(container.node->id);
  json["nodeHttpAddress"] = node_url;
  json["priority"] = container.priority;
  json["startedTime"] = epoch_ms(container.created);
  json["elapsedTime"] = std::max(wall_now() - container.created, Duration(0)).count();
  json["logUrl"] = fmt::format("{}/node/containerlogs/{}/{}", node_url, to_string(container.id),
                               web::percent_encode(user));
  json["containerState"] = to_string(ContainerState::kRunning);
  json["finishedTime"] = json["containerExitStatus"] = 0;
  json["exposedPorts"] = "";
  return json;
}

Result<AttemptId> attempt_in(const Call& call) {
  const auto id = parse_attempt_id(call.parameter("attempt"));
  if (!id || id->application != parse_application_id(call.parameter("id"))) {
    return fail("{} is not an attempt of {}", call.parameter("attempt"), call.parameter("id"));
  }
  return *id;
}

Result<ContainerId> container_in(const Call& call) {
  if (const auto id = parse_container_id(call.parameter("container"))) {
    return *id;
  }
  return fail("Invalid ContainerId: {}", call.parameter("container"));
}

Result<> get_containers(Call& call) {
  const AttemptId id = HEDDLE_TRY(attempt_in(call));
  call.read([id, requester = call.context.requester(call.actor().name)](
                cluster::Cluster& cluster) { return see_containers(cluster, id, requester); },
            [&types = call.context.issuer.types](const SeenContainers& seen) {
              Json list = Json::object();
              for (const cluster::ContainerInfo& container : seen.containers) {
                list["container"].push_back(container_json(container, seen.user, types));
              }
              return web::bare_document("containers", std::move(list));
            });
  return {};
}

Result<> get_container(Call& call) {
  HEDDLE_TRY(attempt_in(call));
  const ContainerId id = HEDDLE_TRY(container_in(call));
  call.read([id, requester = call.context.requester(call.actor().name)](
                cluster::Cluster& cluster) { return see_container(cluster, id, requester); },
            [&types = call.context.issuer.types](const SeenContainers& seen) {
              return web::document("container",
                                   container_json(seen.containers.front(), seen.user, types));
            });
  return {};
}

Result<> post_signal(Call& call) {
  const ContainerId id = HEDDLE_TRY(container_in(call));
  proto::SignalContainerCommand command{};
  if (!proto::SignalContainerCommand_Parse(absl::AsciiStrToUpper(call.parameter("command")),
                                           &command)) {
    return fail("The command must be OUTPUT_THREAD_DUMP, GRACEFUL_SHUTDOWN or FORCEFUL_SHUTDOWN");
  }
  signal_container(call.context, call.actor(), id, static_cast<ContainerSignal>(command),
                   call.answer(no_content));
  return {};
}

}  // namespace

void add_container_resources(const Api& api) {
  api.add("GET", "/apps/{id}/appattempts/{attempt}/containers", get_containers);
  api.add("GET", "/apps/{id}/appattempts/{attempt}/containers/{container}", get_container);
  api.add("POST", "/containers/{container}/signal/{command}", post_signal);
}

}  // namespace heddle::manager::rest
