#include "node/service/web_api.h"

#include <algorithm>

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
  const HealthReport health = tools.health.report();
  const double virtual_mb =
      static_cast<double>(offered.memory_mb()) * tools.limits.virtual_ratio.to_double();
  web::Json info = {{"id", to_string(tools.node.id)},
                    {"nodeHostName", tools.node.id.host},
                    {"nodeHealthy", health.is_healthy},
                    {"healthReport", health.text},
                    {"lastNodeUpdateTime", epoch_ms(health.checked)},
                    {"nmStartupTime", epoch_ms(started)},
                    {"totalPmemAllocatedContainersMB", offered.memory_mb()},
                    {"totalVmemAllocatedContainersMB", static_cast<std::int64_t>(virtual_mb)},
                    {"totalVCoresAllocatedContainers", offered.vcores()},
                    {"pmemCheckEnabled", tools.limits.checks_physical},
                    {"vmemCheckEnabled", tools.limits.checks_virtual},
                    {"resourceTypes", describe_types(tools.offer.types)},
                    {"nodeManagerVersion", node_version()},
                    {"nodeManagerBuildVersion", node_version()},
                    {"nodeManagerVersionBuiltOn", ""},
                    {"hadoopVersion", node_version()},
                    {"hadoopBuildVersion", node_version()},
                    {"hadoopVersionBuiltOn", ""}};
  return {.body = web::to_text(web::wrapped("nodeInfo", std::move(info)))};
}

// A request for logs that its caller may read.
struct LogRequest {
  const Logs& logs;
  const Tenant& tenant;
  const ContainerId& container;
  std::string file;
  const web::Fields& query;
};

// An error means that there is no such log.
using LogView = Result<web::Response> (*)(const LogRequest&);

web::Response plain_text(std::string text) {
  return {.content_type = "text/plain; charset=utf-8", .body = std::move(text)};
}

Result<web::Response> log_piece(const LogRequest& request) {
  const auto offset = parse_number<std::int64_t>(request.query.first("offset").value_or("0"));
  if (!offset || *offset < 0) {
    return error_response(Status::kBadRequest, "offset must be a number of bytes");
  }
  return plain_text(HEDDLE_TRY(request.logs.read(request.tenant, request.container, request.file,
                                                 *offset, kMostLogBytesInReply)));
}

Result<web::Response> log_list_page(const LogRequest& request) {
  const auto sizes = HEDDLE_TRY(request.logs.list(request.tenant, request.container));
  std::string text;
  for (const auto& [name, size] : sizes) {
    if (text.size() >= kMostLogBytesInReply) {
      text += "[There are more files.]\n";
      break;
    }
    text += fmt::format("{} : {} bytes\n", printable(name), size);
  }
  return plain_text(std::move(text));
}

Result<web::Response> log_page(const LogRequest& request) {
  const auto start = parse_number<std::int64_t>(request.query.first("start").value_or("-4096"));
  if (!start) {
    return error_response(Status::kBadRequest, "start must be a number of bytes");
  }
  const std::int64_t size =
      HEDDLE_TRY(request.logs.size_of(request.tenant, request.container, request.file));
  const std::int64_t offset = *start < 0 ? std::max<std::int64_t>(size + *start, 0) : *start;
  std::string text = HEDDLE_TRY(request.logs.read(request.tenant, request.container, request.file,
                                                  offset, kMostLogBytesInReply));
  if (const std::int64_t next = offset + std::ssize(text); next < size) {
    text += fmt::format("\n[The log goes on at start={}]\n", next);
  }
  return plain_text(std::move(text));
}

web::Response show_logs(const WebTools& tools, const web::Request& request, LogView view) {
  const auto container = parse_container_id(request.parameters.first("id").value_or(""));
  if (!container) {
    return error_response(Status::kBadRequest, "that is not the id of a container");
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
  Result<web::Response> response =
      view({tools.logs, *tenant, *container, request.parameters.first("file").value_or(""),
            request.query});
  return response ? std::move(*response)
                  : error_response(Status::kNotFound, response.error().message);
}

web::Handler log_handler(const WebTools& tools, LogView view) {
  return [tools, view](web::Request request, web::Reply reply) {
    tools.readers.post(
        [tools, view, request = std::move(request), reply = std::move(reply)]() mutable {
          reply.send(show_logs(tools, request, view));
        });
  };
}

}  // namespace

web::Routes node_routes(const WebTools& tools) {
  web::Routes routes;
  for (const char* path : {"/ws/v1/node", "/ws/v1/node/info"}) {
    routes.add("GET", path, [tools, started = wall_now()](const web::Request&, web::Reply reply) {
      reply.send(node_info(tools, started));
    });
  }
  routes.add("GET", "/ws/v1/node/containers/{id}/logs/{file}", log_handler(tools, log_piece));
  // The user in these paths is anyone's to write, so it decides nothing.
  routes.add("GET", "/node/containerlogs/{id}/{user}", log_handler(tools, log_list_page));
  routes.add("GET", "/node/containerlogs/{id}/{user}/{file}", log_handler(tools, log_page));
  return routes;
}

}  // namespace heddle::node
