#include "node/service/web_api.h"

#include "base/clock.h"
#include "base/text.h"
#include "node/service/manager_link.h"
#include "web/json.h"

namespace heddle::node {
namespace {

using web::error_response;
using web::Status;

std::string describe_types(const ResourceTypes& types) {
  std::string text;
  for (std::size_t index = 0; index < types.size(); ++index) {
    const ResourceType& type = types[index];
    text += (index == 0 ? "" : ", ") + type.name;
    text += type.units.empty() ? "" : fmt::format(" (unit={})", type.units);
  }
  return text;
}

web::Response node_info(const WebTools& tools, Timestamp started) {
  const Resources& offered = tools.offer.resources;
  web::Json info = {{"id", to_string(tools.node.id)},
                    {"nodeHostName", tools.node.id.host},
                    {"nodeHealthy", true},
                    {"healthReport", ""},
                    {"lastNodeUpdateTime", epoch_ms(wall_now())},
                    {"nmStartupTime", epoch_ms(started)},
                    {"totalPmemAllocatedContainersMB", offered.memory_mb()},
                    {"totalVmemAllocatedContainersMB", offered.memory_mb()},
                    {"totalVCoresAllocatedContainers", offered.vcores()},
                    {"pmemCheckEnabled", false},
                    {"vmemCheckEnabled", false},
                    {"resourceTypes", describe_types(tools.offer.types)},
                    {"nodeManagerVersion", node_version()},
                    {"nodeManagerBuildVersion", node_version()},
                    {"nodeManagerVersionBuiltOn", ""},
                    {"hadoopVersion", node_version()},
                    {"hadoopBuildVersion", node_version()},
                    {"hadoopVersionBuiltOn", ""}};
  return {.body = web::to_text(web::wrapped("nodeInfo", std::move(info)))};
}

web::Response container_log(const WebTools& tools, const web::Request& request) {
  const auto container = parse_container_id(request.parameters.first("id").value_or(""));
  const auto offset = parse_number<std::int64_t>(request.query.first("offset").value_or("0"));
  if (!container) {
    return error_response(Status::kBadRequest, "that is not the id of a container");
  }
  if (!offset || *offset < 0) {
    return error_response(Status::kBadRequest, "offset must be a number of bytes");
  }
  if (!request.user) {
    return error_response(Status::kUnauthorized, "to read a log, say who you are with user.name");
  }
  const std::optional<Tenant> tenant = tools.logs.tenant_of(container->attempt.application);
  if (!tenant) {
    return error_response(Status::kNotFound,
                          fmt::format("this node has no logs of {}", to_string(*container)));
  }
  if (*request.user != tenant->user && !tools.policy.is_administrator(*request.user)) {
    return error_response(Status::kForbidden,
                          "only the job's owner and administrators may read its logs");
  }
  Result<std::string> bytes =
      tools.logs.read(*tenant, *container, request.parameters.first("file").value_or(""), *offset,
                      kMostLogBytesInReply);
  if (!bytes) {
    return error_response(Status::kNotFound, bytes.error().message);
  }
  return {.content_type = "text/plain; charset=utf-8", .body = std::move(*bytes)};
}

}  // namespace

web::Routes node_routes(const WebTools& tools) {
  web::Routes routes;
  for (const char* path : {"/ws/v1/node", "/ws/v1/node/info"}) {
    routes.add("GET", path, [tools, started = wall_now()](const web::Request&, web::Reply reply) {
      reply.send(node_info(tools, started));
    });
  }
  routes.add("GET", "/ws/v1/node/containers/{id}/logs/{file}",
             [tools](web::Request request, web::Reply reply) {
               tools.readers.post(
                   [tools, request = std::move(request), reply = std::move(reply)]() mutable {
                     reply.send(container_log(tools, request));
                   });
             });
  return routes;
}

}  // namespace heddle::node
