#include "node/service/web_api.h"

#include "base/clock.h"
#include "node/service/manager_link.h"
#include "web/json.h"

namespace heddle::node {
namespace {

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

}  // namespace

web::Routes node_routes(const WebTools& tools) {
  web::Routes routes;
  for (const char* path : {"/ws/v1/node", "/ws/v1/node/info"}) {
    routes.add("GET", path, [tools, started = wall_now()](const web::Request&, web::Reply reply) {
      reply.send(node_info(tools, started));
    });
  }
  return routes;
}

}  // namespace heddle::node
