#include "manager/reports.h"

#include <algorithm>
#include <limits>

#include "model/labels.h"
#include "protocol/convert.h"
#include "view/queue_facts.h"
#include "web/url.h"

namespace heddle::manager {
namespace {

constexpr const char* kUnavailable = "N/A";

std::int32_t to_int32(std::int64_t count) {
  return static_cast<std::int32_t>(
      std::min<std::int64_t>(count, std::numeric_limits<std::int32_t>::max()));
}

std::string or_unavailable(const std::string& text) { return text.empty() ? kUnavailable : text; }

void write_usage(const view::ApplicationRow& row, view::Fullness shares,
                 const ReportContext& context, proto::ApplicationResourceUsageReport& out) {
  const Usage& usage = row.usage;
  out.set_num_used_containers(to_int32(usage.containers));
  out.set_num_reserved_containers(to_int32(usage.reserved_containers));
  protocol::write(usage.used, context.types, *out.mutable_used_resources());
  protocol::write(usage.reserved, context.types, *out.mutable_reserved_resources());
  protocol::write(usage.used + usage.reserved, context.types, *out.mutable_needed_resources());
  out.set_queue_usage_percentage(static_cast<float>(shares.of_guarantee * 100));
  out.set_cluster_usage_percentage(static_cast<float>(shares.of_whole * 100));

  const Resources seconds = row.resource_seconds_at(context.now);
  out.set_memory_seconds(seconds.memory_mb());
  out.set_vcore_seconds(seconds.vcores());
  const Resources& lost = row.preempted.resource_seconds;
  out.set_preempted_memory_seconds(lost.memory_mb());
  out.set_preempted_vcore_seconds(lost.vcores());
  for (std::size_t type = 0; type < context.types.size(); ++type) {
    proto::StringLongMap& entry = *out.add_application_resource_usage_map();
    entry.set_key(context.types[type].name);
    entry.set_value(seconds[type]);
    proto::StringLongMap& preempted = *out.add_application_preempted_resource_usage_map();
    preempted.set_key(context.types[type].name);
    preempted.set_value(lost[type]);
  }
}

void write_details(const view::ApplicationRow& row, view::Fullness shares,
                   const ReportContext& context, proto::ApplicationReport& out) {
  const view::AttemptRow* attempt = row.current_attempt();
  out.set_diagnostics(row.diagnostics);
  out.set_progress(row.progress);
  out.set_tracking_url(web::tracking_url(row, attempt, context.addresses));
  write_usage(row, shares, context, *out.mutable_app_resource_usage());
  if (attempt != nullptr) {
    protocol::write(attempt->id, *out.mutable_current_application_attempt_id());
    out.set_host(or_unavailable(attempt->host));
    out.set_rpc_port(attempt->rpc_port);
    out.set_original_tracking_url(web::original_tracking_url(*attempt, context.addresses));
  }
}

void write_utilization(const view::Utilization& utilization, proto::ResourceUtilization& out) {
  out.set_pmem(utilization.physical_mb);
  out.set_vmem(utilization.virtual_mb);
  out.set_cpu(utilization.cores);
}

void write_statistics(const view::QueueRow& row, proto::QueueStatistics& out) {
  const Usage& usage = row.unlabelled().usage;
  const Resources available = max_each(row.unlabelled().portion.guarantee - usage.used, {});
  out.set_num_apps_submitted(row.applications.submitted);
  out.set_num_apps_running(row.applications.running);
  out.set_num_apps_pending(row.applications.pending);
  out.set_num_apps_completed(row.applications.completed);
  out.set_num_apps_killed(row.applications.killed);
  out.set_num_apps_failed(row.applications.failed);
  out.set_num_active_users(std::ranges::count_if(row.users, &view::UserRow::is_asking));
  out.set_available_memory_mb(available.memory_mb());
  out.set_allocated_memory_mb(usage.used.memory_mb());
  out.set_pending_memory_mb(usage.pending.memory_mb());
  out.set_reserved_memory_mb(usage.reserved.memory_mb());
  out.set_available_vcores(available.vcores());
  out.set_allocated_vcores(usage.used.vcores());
  out.set_pending_vcores(usage.pending.vcores());
  out.set_reserved_vcores(usage.reserved.vcores());
  out.set_allocated_containers(usage.containers);
  out.set_pending_containers(usage.pending_containers);
  out.set_reserved_containers(usage.reserved_containers);
}

void write_configuration(const QueuePlan& plan, const PartitionSpec& spec, const Portion& portion,
                         proto::QueueConfigurations& out) {
  const ResourceTypes& types = plan.resource_types;
  out.set_capacity(static_cast<float>(view::reported_capacity(plan, spec, portion.shares)));
  out.set_absolute_capacity(portion.shares.absolute_capacity);
  out.set_max_capacity(portion.shares.maximum);
  out.set_absolute_max_capacity(portion.shares.absolute_maximum);
  out.set_max_am_percentage(static_cast<float>(view::master_share_of(spec)));
  protocol::write(portion.guarantee, types, *out.mutable_effective_min_capacity());
  protocol::write(portion.maximum, types, *out.mutable_effective_max_capacity());
  protocol::write(amounts_of(spec.capacity.value), types, *out.mutable_configured_min_capacity());
  protocol::write(amounts_of(spec.maximum.value), types, *out.mutable_configured_max_capacity());
}

}  // namespace

void write_application(const view::ApplicationRow& row, bool may_view, view::Fullness shares,
                       const ReportContext& context, proto::ApplicationReport& out) {
  protocol::write(row.id, *out.mutable_application_id());
  out.set_user(row.user);
  out.set_queue(row.queue);
  out.set_name(row.name);
  out.set_application_type(row.type);
  out.mutable_application_tags()->Add(row.tags.begin(), row.tags.end());
  out.set_unmanaged_application(row.unmanaged);
  out.mutable_priority()->set_priority(row.priority);
  out.set_yarn_application_state(static_cast<proto::YarnApplicationState>(row.state));
  out.set_final_application_status(static_cast<proto::FinalApplicationStatus>(row.final_status));
  out.set_submit_time(epoch_ms(row.started));
  out.set_start_time(epoch_ms(row.started));
  out.set_launch_time(epoch_ms(row.launched));
  out.set_finish_time(epoch_ms(row.finished));
  out.set_app_node_label_expression(row.label ? partition_name(*row.label) : "<Not set>");
  if (!row.unmanaged) {
    out.set_am_node_label_expression(partition_name(row.master_label.value_or("")));
  }

  proto::AppTimeoutsMap& lifetime = *out.add_app_timeouts();
  lifetime.set_application_timeout_type(proto::APP_TIMEOUT_LIFETIME);
  lifetime.mutable_application_timeout()->set_application_timeout_type(proto::APP_TIMEOUT_LIFETIME);
  lifetime.mutable_application_timeout()->set_expire_time(row.expiry_text());
  lifetime.mutable_application_timeout()->set_remaining_time(row.seconds_left(context.now));

  protocol::write(AttemptId{row.id, -1}, *out.mutable_current_application_attempt_id());
  out.set_host(kUnavailable);
  out.set_rpc_port(-1);
  out.set_tracking_url(kUnavailable);
  out.set_original_tracking_url(kUnavailable);
  out.set_diagnostics(kUnavailable);
  if (may_view) {
    write_details(row, shares, context, out);
    out.set_log_aggregation_status(static_cast<proto::LogAggregationStatus>(row.log_status));
  } else {
    write_usage({}, {}, context, *out.mutable_app_resource_usage());
  }
}

void write_application(const view::Snapshot& snapshot, const view::ApplicationRow& row,
                       const view::Viewer& viewer, const ReportContext& context,
                       proto::ApplicationReport& out) {
  write_application(row, view::may_view(snapshot, viewer, row), snapshot.fullness(row), context,
                    out);
}

void write_attempt(const view::ApplicationRow& application, const view::AttemptRow& row,
                   const ReportContext& context, proto::ApplicationAttemptReport& out) {
  protocol::write(row.id, *out.mutable_application_attempt_id());
  out.set_host(or_unavailable(row.host));
  out.set_rpc_port(row.rpc_port);
  out.set_tracking_url(web::tracking_url(application, &row, context.addresses));
  out.set_original_tracking_url(web::original_tracking_url(row, context.addresses));
  out.set_diagnostics(row.diagnostics);
  out.set_yarn_application_attempt_state(
      static_cast<proto::YarnApplicationAttemptState>(row.state));
  out.set_start_time(epoch_ms(row.started));
  out.set_finish_time(epoch_ms(row.finished));
  if (row.master) {
    protocol::write(row.master->id, *out.mutable_am_container_id());
  }
}

void write_container(const cluster::ContainerInfo& container, const std::string& user,
                     const ResourceTypes& types, proto::ContainerReport& out) {
  const std::string node_url = "http://" + container.node->http_address;
  protocol::write(container.id, *out.mutable_container_id());
  protocol::write(container.size, types, *out.mutable_resource());
  protocol::write(container.node->id, *out.mutable_node_id());
  out.mutable_priority()->set_priority(container.priority);
  out.set_creation_time(epoch_ms(container.created));
  out.set_container_state(proto::C_RUNNING);
  out.set_node_http_address(node_url);
  out.set_log_url(fmt::format("{}/node/containerlogs/{}/{}", node_url, to_string(container.id),
                              web::percent_encode(user)));
}

void write_node(const view::NodeRow& row, const ResourceTypes& types, proto::NodeReport& out) {
  protocol::write(row.id, *out.mutable_node_id());
  out.set_http_address(row.http_address());
  out.set_rack_name(row.rack);
  if (!row.label.empty()) {
    out.add_node_labels(row.label);
  }
  protocol::write(row.used, types, *out.mutable_used());
  protocol::write(row.capacity, types, *out.mutable_capability());
  out.set_num_containers(to_int32(row.containers));
  out.set_node_state(static_cast<proto::NodeState>(row.state));
  out.set_health_report(row.health_report);
  out.set_last_health_report_time(epoch_ms(row.last_health_report));
  if (row.decommissioning_timeout) {
    // Java reads the unsigned field as signed, and so gets its -1.
    out.set_decommissioning_timeout(static_cast<std::uint32_t>(
        std::max(to_int32(*row.decommissioning_timeout / std::chrono::seconds(1)), -1)));
  }
}

void write_vitals(const view::Vitals& vitals, proto::NodeReport& out) {
  out.set_last_health_report_time(epoch_ms(vitals.health_checked));
  write_utilization(vitals.machine, *out.mutable_node_utilization());
  write_utilization(vitals.containers, *out.mutable_containers_utilization());
}

void write_metrics(const view::NodeCounts& nodes, proto::YarnClusterMetrics& out) {
  out.set_num_node_managers(to_int32(nodes.active + nodes.unhealthy + nodes.decommissioning));
  out.set_num_active_nms(to_int32(nodes.active));
  out.set_num_unhealthy_nms(to_int32(nodes.unhealthy));
  out.set_num_decommissioning_nms(to_int32(nodes.decommissioning));
  out.set_num_decommissioned_nms(to_int32(nodes.decommissioned));
  out.set_num_lost_nms(to_int32(nodes.lost));
  out.set_num_rebooted_nms(to_int32(nodes.rebooted));
  out.set_num_shutdown_nms(to_int32(nodes.shut_down));
}

void write_queue(const view::Snapshot& snapshot, std::size_t queue, std::size_t levels,
                 proto::QueueInfo& out) {
  const QueuePlan& plan = snapshot.plan();
  const QueueSpec& spec = plan.queues[queue];
  const view::QueueRow& row = snapshot.queue(queue);
  const Shares& shares = row.unlabelled().portion.shares;
  const proto::QueueState when_stopped =
      view::is_draining(spec, row) ? proto::Q_DRAINING : proto::Q_STOPPED;
  out.set_queue_name(spec.name);
  out.set_queue_path(spec.path);
  out.set_scheduler_type("CapacityScheduler");
  out.set_state(spec.stopped ? when_stopped : proto::Q_RUNNING);
  out.set_capacity(static_cast<float>(view::reported_capacity(plan, spec.unlabelled, shares)));
  out.set_maximum_capacity(shares.maximum);
  out.set_current_capacity(static_cast<float>(snapshot.fullness(queue, "").of_guarantee));
  out.set_weight(static_cast<float>(view::weight_of(spec.unlabelled)));
  out.set_max_parallel_apps(view::parallel_limit(spec));
  for (const std::string& label : view::accessible_labels(spec)) {
    out.add_accessible_node_labels(label);
  }
  if (!spec.default_label.empty()) {
    out.set_default_node_label_expression(spec.default_label);
  }
  out.set_preemption_disabled(view::is_preemption_disabled(plan, spec));
  out.set_intra_queue_preemption_disabled(view::is_preemption_disabled_within(plan, spec));
  write_statistics(row, *out.mutable_queue_statistics());

  for (const auto& [label, partition] : row.partitions) {
    proto::QueueConfigurationsMap& entry = *out.add_queue_configurations_map();
    entry.set_partition_name(label);
    write_configuration(plan, spec.in(label), partition.portion,
                        *entry.mutable_queue_configurations());
  }
  if (levels > 0) {
    for (const std::size_t child : spec.children) {
      write_queue(snapshot, child, levels - 1, *out.add_child_queues());
    }
  }
}

}  // namespace heddle::manager
