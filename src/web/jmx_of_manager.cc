// The beans of Hadoop's manager, with those of their attributes that mean something here.

#include <array>
#include <cmath>

#include "base/clock.h"
#include "base/text.h"
#include "web/cluster_json.h"
#include "web/jmx.h"
#include "web/json.h"
#include "web/metrics_of_manager.h"

namespace heddle::web {
namespace {

constexpr std::string_view kManagerService = "ResourceManager";
constexpr std::array kRunningMinutes{0, 60, 300, 1440};

// What Hadoop counts for a queue, and a snapshot has only for applications.
struct Activity {
  std::array<std::int64_t, kRunningMinutes.size()> running{};
  std::int64_t asking = 0;
};

std::vector<Activity> activity_of_queues(const view::Snapshot& snapshot) {
  std::vector<Activity> queues(snapshot.plan().queues.size());
  const Timestamp now = wall_now();
  for (const view::ApplicationRow& application : snapshot.applications()) {
    const auto leaf =
        is_final(application.state) ? std::nullopt : snapshot.find_queue(application.queue);
    const auto minutes = (now - application.launched) / std::chrono::minutes(1);
    const auto bucket = std::ranges::count_if(kRunningMinutes.begin() + 1, kRunningMinutes.end(),
                                              [minutes](int least) { return minutes >= least; });
    for (auto queue = leaf; queue; queue = snapshot.plan().queues[*queue].parent) {
      queues[*queue].running[bucket] += application.state == ApplicationState::kRunning ? 1 : 0;
      queues[*queue].asking += application.usage.pending_containers > 0 ? 1 : 0;
    }
  }
  return queues;
}

void add_amounts(Attributes& out, std::string_view name, const Resources& amounts) {
  out.emplace_back(fmt::format("{}MB", name), amounts.memory_mb());
  out.emplace_back(fmt::format("{}VCores", name), amounts.vcores());
}

void add_further_amounts(Attributes& out, std::string_view prefix, const Resources& amounts,
                         const ResourceTypes& types) {
  for (std::size_t type = kVcores + 1; type < types.size(); ++type) {
    out.emplace_back(fmt::format("{}.{}", prefix, types[type].name), amounts[type]);
  }
}

void add_usage(Attributes& out, const view::PartitionRow& row, const ResourceTypes& types) {
  for (const auto& [name, amounts] :
       {std::pair("Allocated", row.usage.used),
        {"Available", max_each(row.portion.guarantee - row.usage.used, {})},
        {"Pending", row.usage.pending},
        {"Reserved", row.usage.reserved}}) {
    add_amounts(out, name, amounts);
    add_further_amounts(out, fmt::format("{}Resource", name), amounts, types);
  }
  out.insert(out.end(), {{"AllocatedContainers", row.usage.containers},
                         {"PendingContainers", row.usage.pending_containers},
                         {"ReservedContainers", row.usage.reserved_containers}});
}

void add_capacities(Attributes& out, const view::Snapshot& snapshot, std::size_t queue) {
  const view::PartitionRow& row = snapshot.queue(queue).unlabelled();
  const view::Fullness fullness = snapshot.fullness(queue, "");
  const Shares& shares = row.portion.shares;
  add_amounts(out, "Guaranteed", row.portion.guarantee);
  add_amounts(out, "MaxCapacity", row.portion.maximum);
  if (snapshot.plan().queues[queue].is_leaf()) {
    add_amounts(out, "AMResourceLimit", row.master_limit);
    add_amounts(out, "UsedAMResource", row.usage.masters);
  }
  for (const auto& [name, share] : {std::pair("UsedCapacity", fullness.of_guarantee),
                                    {"AbsoluteUsedCapacity", fullness.of_whole},
                                    {"GuaranteedCapacity", shares.capacity},
                                    {"GuaranteedAbsoluteCapacity", shares.absolute_capacity},
                                    {"MaxCapacity", shares.maximum},
                                    {"MaxAbsoluteCapacity", shares.absolute_maximum}}) {
    out.emplace_back(name, std::round(share * 1e7) / 1e7);  // as exact as a float
  }
}

Attributes queue_attributes(const ManagerFigures& figures, std::size_t queue,
                            const Activity& activity) {
  const view::Snapshot& snapshot = *figures.snapshot;
  const std::string& path = snapshot.plan().queues[queue].path;
  const view::QueueRow& row = snapshot.queue(queue);
  const QueueStatistics& totals = figures.statistics.of(path);
  Attributes out{
      {"tag.Queue", path},
      {"AppsSubmitted", row.applications.submitted},
      {"AppsRunning", row.applications.running},
      {"AppsPending", row.applications.pending},
      {"AppsCompleted", row.applications.completed},
      {"AppsKilled", row.applications.killed},
      {"AppsFailed", row.applications.failed},
      {"ActiveUsers", std::ranges::count_if(row.users, &view::UserRow::is_asking)},
      {"AggregateContainersAllocated", totals.granted},
      {"AggregateContainersReleased", totals.released},
      {"AggregateContainersPreempted", totals.preempted.containers},
      {"AggregateMemoryMBPreempted", totals.preempted.size.memory_mb()},
      {"AggregateVcoresPreempted", totals.preempted.size.vcores()},
      {"AggregateMemoryMBSecondsPreempted", totals.preempted.resource_seconds.memory_mb()},
      {"AggregateVcoreSecondsPreempted", totals.preempted.resource_seconds.vcores()},
      {"ActiveApplications", activity.asking}};
  for (std::size_t bucket = 0; bucket < kRunningMinutes.size(); ++bucket) {
    out.emplace_back(fmt::format("running_{}", kRunningMinutes[bucket]), activity.running[bucket]);
  }
  add_usage(out, row.unlabelled(), snapshot.plan().resource_types);
  add_capacities(out, snapshot, queue);
  return out;
}

Attributes cluster_attributes(const view::Snapshot& snapshot) {
  const view::NodeCounts& nodes = snapshot.cluster().nodes;
  const Json rest = metrics_json(snapshot);
  Attributes out{{"tag.ClusterMetrics", std::string(kManagerService)},
                 {"NumActiveNMs", nodes.active},
                 {"NumDecommissioningNMs", nodes.decommissioning},
                 {"NumDecommissionedNMs", nodes.decommissioned},
                 {"NumLostNMs", nodes.lost},
                 {"NumUnhealthyNMs", nodes.unhealthy},
                 {"NumRebootedNMs", nodes.rebooted},
                 {"NumShutdownNMs", nodes.shut_down},
                 {"CapabilityMB", snapshot.total().memory_mb()},
                 {"CapabilityVirtualCores", snapshot.total().vcores()},
                 {"UtilizedMB", rest.at("utilizedMB").get<std::int64_t>()},
                 {"UtilizedVirtualCores", rest.at("utilizedVirtualCores").get<std::int64_t>()}};
  add_further_amounts(out, "Capability", snapshot.total(), snapshot.plan().resource_types);
  return out;
}

// JSON within a string, as Hadoop has it.
Attributes live_nodes(const view::Snapshot& snapshot) {
  std::string list;
  for (const view::NodeRow& node : snapshot.nodes()) {
    const bool is_scheduled =
        node.state == NodeState::kRunning || node.state == NodeState::kDecommissioning;
    if (!is_scheduled && node.state != NodeState::kUnhealthy) {
      continue;
    }
    Json json{{"HostName", node.id.host},
              {"Rack", node.rack},
              {"State", to_string(node.state)},
              {"NodeId", to_string(node.id)},
              {"NodeHTTPAddress", node.http_address()},
              {"LastHealthUpdate", epoch_ms(snapshot.vitals(node).health_checked)},
              {"HealthReport", node.health_report},
              {"NodeManagerVersion", node.version}};
    if (is_scheduled) {
      json["NumContainers"] = node.containers;
      json["UsedMemoryMB"] = node.used.memory_mb();
      json["AvailableMemoryMB"] = node.capacity.memory_mb() - node.used.memory_mb();
    }
    list += (list.empty() ? "" : ",") + to_text(json);
  }
  return {{"LiveNodeManagers", "[" + list + "]"}};
}

// ",q0=root,q1=etl".
std::string queue_keys(const std::string& path) {
  std::string keys;
  for (int depth = 0; const std::string& part : split_list(path, '.')) {
    keys += fmt::format(",q{}={}", depth++, part);
  }
  return keys;
}

Bean partition_bean(const view::Snapshot& snapshot, const std::string& label,
                    const view::PartitionRow& row, const std::string& path) {
  const std::string source =
      fmt::format("PartitionQueueMetrics,partition={}{}", label, queue_keys(path));
  return metrics_bean(kManagerService, source, [&snapshot, &label, &row, path] {
    Attributes out{{"tag.Partition", label}};
    if (!path.empty()) {
      out.emplace_back("tag.Queue", path);
    }
    add_usage(out, row, snapshot.plan().resource_types);
    return out;
  });
}

Bean plain_bean(std::string_view name, std::function<Attributes()> attributes) {
  return {fmt::format("Hadoop:service={},name={}", kManagerService, name),
          fmt::format("org.apache.hadoop.yarn.server.resourcemanager.{}", name),
          std::move(attributes)};
}

Bean role_bean(const char* state) {
  return plain_bean("RMInfo",
                    [state] { return Attributes{{"State", state}, {"SecurityEnabled", false}}; });
}

}  // namespace

Response standby_beans(const Request& request) {
  return jmx_response(request, {role_bean("standby")});
}

Response manager_beans(const Request& request, const ManagerFigures& figures) {
  const view::Snapshot& snapshot = *figures.snapshot;
  const std::vector<Activity> activity = activity_of_queues(snapshot);
  std::vector<Bean> beans{
      metrics_bean(kManagerService, "ClusterMetrics", [&] { return cluster_attributes(snapshot); }),
      plain_bean("RMNMInfo", [&] { return live_nodes(snapshot); }), role_bean("active")};
  for (std::size_t queue = 0; queue < activity.size(); ++queue) {
    const std::string& path = snapshot.plan().queues[queue].path;
    beans.push_back(metrics_bean(kManagerService, "QueueMetrics" + queue_keys(path), [&, queue] {
      return queue_attributes(figures, queue, activity[queue]);
    }));
    for (const auto& [label, row] : snapshot.queue(queue).partitions) {
      beans.push_back(partition_bean(snapshot, label, row, path));
      if (queue == view::Snapshot::kRoot) {
        beans.push_back(partition_bean(snapshot, label, row, ""));
      }
    }
  }
  return jmx_response(request, beans);
}

}  // namespace heddle::web
