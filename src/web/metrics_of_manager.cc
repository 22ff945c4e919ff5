#include "web/metrics_of_manager.h"

#include "web/metrics.h"

namespace heddle::web {
namespace {

using Labels = Metrics::Labels;

Labels with_label(Labels labels, const char* name, std::string_view value) {
  labels.emplace_back(name, value);
  return labels;
}

void add_cluster_metrics(const view::Snapshot& snapshot, Metrics& metrics) {
  const view::ClusterRow& cluster = snapshot.cluster();
  metrics.add({"heddle_start_time_seconds", "When the daemon started, since the epoch."}, {},
              epoch_ms(cluster.started) / 1000);
  const view::NodeCounts& nodes = cluster.nodes;
  for (const auto& [state, count] : {std::pair("running", nodes.active),
                                     {"unhealthy", nodes.unhealthy},
                                     {"decommissioning", nodes.decommissioning},
                                     {"decommissioned", nodes.decommissioned},
                                     {"lost", nodes.lost},
                                     {"rebooted", nodes.rebooted},
                                     {"shutdown", nodes.shut_down}}) {
    metrics.add({"heddle_nodes", "Nodes, by state."}, {{"state", state}}, count);
  }
  for (const auto& [label, size] : cluster.partitions) {
    metrics.add({"heddle_partition_size", "What a partition's nodes offer."},
                {{"partition", label}}, size, snapshot.plan().resource_types);
  }
}

void add_partition_metrics(const Labels& labels, const view::PartitionRow& row, bool is_leaf,
                           const ResourceTypes& types, Metrics& metrics) {
  const auto add = [&](Metrics::Family family, const Resources& amounts) {
    metrics.add(family, labels, amounts, types);
  };
  add({"heddle_queue_guarantee", "What a queue is guaranteed."}, row.portion.guarantee);
  add({"heddle_queue_maximum", "The most that a queue may hold."}, row.portion.maximum);
  add({"heddle_queue_used", "What a queue's containers hold."}, row.usage.used);
  add({"heddle_queue_pending", "What a queue waits for."}, row.usage.pending);
  add({"heddle_queue_reserved", "What is reserved for a queue."}, row.usage.reserved);
  if (is_leaf) {
    add({"heddle_queue_masters_used", "What a leaf's masters hold."}, row.usage.masters);
    add({"heddle_queue_masters_limit", "What a leaf's masters may hold."}, row.master_limit);
  }
  for (const auto& [state, count] : {std::pair("allocated", row.usage.containers),
                                     {"pending", row.usage.pending_containers},
                                     {"reserved", row.usage.reserved_containers}}) {
    metrics.add({"heddle_queue_containers", "A queue's containers, by state."},
                with_label(labels, "state", state), count);
  }
}

void add_application_metrics(const Labels& labels, const view::ApplicationCounts& counts,
                             Metrics& metrics) {
  for (const auto& [state, count] :
       {std::pair("accepted", counts.pending), {"running", counts.running}}) {
    metrics.add({"heddle_queue_applications", "Applications that have not ended, by state."},
                with_label(labels, "state", state), count);
  }
  for (const auto& [state, count] : {std::pair("finished", counts.completed),
                                     {"failed", counts.failed},
                                     {"killed", counts.killed}}) {
    metrics.add({"heddle_queue_applications_ended_total", "Applications that have ended."},
                with_label(labels, "state", state), count);
  }
}

void add_statistics(const Labels& labels, const QueueStatistics& queue, Metrics& metrics) {
  metrics.add({"heddle_queue_containers_granted_total", "Containers granted."}, labels,
              queue.granted);
  metrics.add({"heddle_queue_containers_released_total", "Containers given back or taken."}, labels,
              queue.released);
  metrics.add({"heddle_queue_containers_preempted_total", "Containers lost to preemption."}, labels,
              queue.preempted.containers);
  for (const auto& [reason, waiting] : queue.waiting) {
    const Labels own = with_label(labels, "reason", reason);
    metrics.add({"heddle_queue_waiting_applications", "Applications that wait, by reason."}, own,
                waiting.applications);
    metrics.add({"heddle_queue_wait_seconds_total", "Time that applications waited, by reason."},
                own, std::chrono::duration<double>(waiting.time).count());
  }
}

constexpr Metrics::Family kRole{"heddle_manager_active",
                                "1 if this manager leads, 0 if it stands by."};

}  // namespace

Response standby_metrics() {
  Metrics metrics;
  metrics.add(kRole, {}, 0);
  return metrics.response();
}

Response manager_metrics(const Request& /*request*/, const ManagerFigures& figures) {
  const view::Snapshot& snapshot = *figures.snapshot;
  const QueuePlan& plan = snapshot.plan();
  Metrics metrics;
  metrics.add(kRole, {}, 1);
  add_cluster_metrics(snapshot, metrics);
  metrics.add({"heddle_grant_delay_seconds", "From the ask for a container to its grant."},
              figures.statistics.grant_delays);
  metrics.add({"heddle_round_seconds", "How long a round of the scheduler's thread takes."},
              figures.rounds);
  for (std::size_t index = 0; index < plan.queues.size(); ++index) {
    const QueueSpec& spec = plan.queues[index];
    const Labels labels{{"queue", spec.path}, {"leaf", spec.is_leaf() ? "true" : "false"}};
    for (const auto& [label, row] : snapshot.queue(index).partitions) {
      add_partition_metrics(with_label(labels, "partition", label), row, spec.is_leaf(),
                            plan.resource_types, metrics);
    }
    add_application_metrics(labels, snapshot.queue(index).applications, metrics);
    add_statistics(labels, figures.statistics.of(spec.path), metrics);
  }
  return metrics.response();
}

}  // namespace heddle::web
