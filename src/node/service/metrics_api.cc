#include "node/service/metrics_api.h"

#include <algorithm>
#include <utility>

#include "base/clock.h"
#include "web/jmx.h"
#include "web/metrics.h"

namespace heddle::node {
namespace {

struct NodeFigures {
  Timestamp started;
  Workload work;
  Resources size;
  const ResourceTypes& types;
  Utilization use;
  std::int64_t bad_local_folders = 0;
  std::int64_t bad_log_folders = 0;
  bool is_healthy = true;
};

NodeFigures take_figures(const MetricsTools& tools, Timestamp started) {
  const Disks& disks = tools.disks;
  return {.started = started,
          .work = tools.containers.workload(),
          .size = tools.size,
          .types = tools.types,
          .use = tools.monitor.utilization(),
          .bad_local_folders = std::ssize(disks.local()) - std::ssize(disks.usable_local()),
          .bad_log_folders = std::ssize(disks.logs()) - std::ssize(disks.usable_logs()),
          .is_healthy = tools.health.report().is_healthy};
}

web::Response node_metrics(const web::Request& /*request*/, const NodeFigures& node) {
  web::Metrics metrics;
  const Workload& work = node.work;
  metrics.add({"heddle_start_time_seconds", "When the daemon started, since the epoch."}, {},
              epoch_ms(node.started) / 1000);
  metrics.add({"heddle_node_healthy", "1 if the node's checks pass."}, {}, node.is_healthy);
  metrics.add({"heddle_node_size", "What the node offers."}, {}, node.size, node.types);
  metrics.add({"heddle_node_allocated", "What its containers were granted."}, {}, work.allocated,
              node.types);
  metrics.add({"heddle_node_applications", "Applications with files here."}, {}, work.applications);
  for (const auto& [state, count] :
       {std::pair("starting", work.starting), {"running", work.running}}) {
    metrics.add({"heddle_node_containers", "Containers, by state."}, {{"state", state}}, count);
  }
  metrics.add({"heddle_node_containers_launched_total", "Containers taken on."}, {}, work.launched);
  for (const auto& [outcome, count] :
       {std::pair("completed", work.completed), {"failed", work.failed}, {"killed", work.killed}}) {
    metrics.add({"heddle_node_containers_ended_total", "Containers that have ended."},
                {{"outcome", outcome}}, count);
  }
  for (const auto& [user, usage] :
       {std::pair("containers", node.use.containers), {"machine", node.use.machine}}) {
    metrics.add({"heddle_node_used_memory_bytes", "Memory in use, as last measured."},
                {{"by", user}}, usage.resident_bytes);
  }
  metrics.add({"heddle_node_containers_used_vcores", "CPU that containers use."}, {},
              node.use.containers.cores);
  metrics.add({"heddle_node_machine_used_cores", "CPU that the whole machine uses."}, {},
              node.use.machine.cores);
  for (const auto& [kind, count] :
       {std::pair("local", node.bad_local_folders), {"log", node.bad_log_folders}}) {
    metrics.add({"heddle_node_bad_directories", "Directories that are full or failing."},
                {{"kind", kind}}, count);
  }
  return metrics.response();
}

web::Attributes node_attributes(const NodeFigures& node) {
  constexpr int kGigabyteBits = 30;
  const Workload& work = node.work;
  const Resources available = node.size - work.allocated;
  return {{"ContainersLaunched", work.launched},
          {"ContainersCompleted", work.completed},
          {"ContainersFailed", work.failed},
          {"ContainersKilled", work.killed},
          {"ContainersIniting", work.starting},
          {"ContainersRunning", work.running},
          {"ApplicationsRunning", work.applications},
          {"AllocatedContainers", work.starting + work.running},
          {"AllocatedGB", (work.allocated.memory_mb() + 1023) / 1024},
          {"AllocatedVCores", work.allocated.vcores()},
          {"AvailableGB", available.memory_mb() / 1024},
          {"AvailableVCores", available.vcores()},
          {"BadLocalDirs", node.bad_local_folders},
          {"BadLogDirs", node.bad_log_folders},
          {"ContainerUsedMemGB", node.use.containers.resident_bytes >> kGigabyteBits},
          {"ContainerUsedVMemGB", node.use.containers.virtual_bytes >> kGigabyteBits},
          {"ContainerCpuUtilization", node.use.containers.cores},
          {"NodeUsedMemGB", node.use.machine.resident_bytes >> kGigabyteBits},
          {"NodeUsedVMemGB", node.use.machine.virtual_bytes >> kGigabyteBits},
          {"NodeCpuUtilization", node.use.machine.cores}};
}

web::Response node_beans(const web::Request& request, const NodeFigures& node) {
  const auto attributes = [&node] { return node_attributes(node); };
  return jmx_response(request,
                      {web::metrics_bean("NodeManager", "NodeManagerMetrics", attributes)});
}

}  // namespace

void add_metrics_routes(web::Routes& routes, const MetricsTools& tools) {
  for (const auto& [path, page] : {std::pair("/metrics", &node_metrics), {"/jmx", &node_beans}}) {
    routes.add("GET", path,
               [tools, page, started = wall_now()](web::Request request, web::Reply reply) {
                 tools.owner.post([tools, page, started, request = std::move(request),
                                   reply = std::move(reply)]() mutable {
                   reply.render(
                       [page, request = std::move(request),
                        figures = take_figures(tools, started)] { return page(request, figures); });
                 });
               });
  }
}

}  // namespace heddle::node
