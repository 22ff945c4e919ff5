#include "cli/reports.h"

#include <fmt/format.h>

#include <map>
#include <vector>

#include "base/text.h"
#include "cli/java_text.h"
#include "cli/terminal.h"
#include "model/states.h"
#include "protocol/convert.h"

namespace heddle::cli {
namespace {

constexpr const char* kApplicationRow =
    "{:>30}\t{:>20}\t{:>20}\t{:>10}\t{:>10}\t{:>18}\t{:>18}\t{:>15}\t{:>35}\n";

// At most two decimals, and no zeros at their end.
std::string progress_of(const proto::ApplicationReport& report) {
  std::string number = fmt::format("{:.2f}", double{report.progress()} * 100);
  number.erase(number.find_last_not_of('0') + 1);
  if (number.ends_with('.')) {
    number.pop_back();
  }
  return number + "%";
}

std::string_view state_of(const proto::ApplicationReport& report) {
  return to_string(static_cast<ApplicationState>(report.yarn_application_state()));
}

std::string_view final_status_of(const proto::ApplicationReport& report) {
  return to_string(static_cast<FinalStatus>(report.final_application_status()));
}

std::string tracking_url_of(const proto::ApplicationReport& report) {
  return or_null(report.has_original_tracking_url(), report.original_tracking_url());
}

std::string resource_seconds(
    const google::protobuf::RepeatedPtrField<proto::StringLongMap>& entries, std::int64_t memory,
    std::int64_t vcores) {
  std::map<std::string, std::int64_t> seconds{{"memory-mb", memory}, {"vcores", vcores}};
  for (const auto& entry : entries) {
    seconds[entry.key()] = entry.value();
  }
  std::string text =
      fmt::format("{} MB-seconds, {} vcore-seconds", seconds.extract("memory-mb").mapped(),
                  seconds.extract("vcores").mapped());
  for (const auto& [type, amount] : seconds) {
    text += fmt::format(", {} {}-seconds", amount, printable(type));
  }
  return text;
}

std::string allocated_seconds(const proto::ApplicationReport& report) {
  const auto& usage = report.app_resource_usage();
  return report.has_app_resource_usage()
             ? resource_seconds(usage.application_resource_usage_map(), usage.memory_seconds(),
                                usage.vcore_seconds())
             : "N/A";
}

std::string preempted_seconds(const proto::ApplicationReport& report) {
  const auto& usage = report.app_resource_usage();
  return report.has_app_resource_usage()
             ? resource_seconds(usage.application_preempted_resource_usage_map(),
                                usage.preempted_memory_seconds(), usage.preempted_vcore_seconds())
             : "N/A";
}

std::string log_aggregation_of(const proto::ApplicationReport& report) {
  const std::string& name = proto::LogAggregationStatus_Name(report.log_aggregation_status());
  return report.has_log_aggregation_status() ? name.substr(std::string_view("LOG_").size()) : "N/A";
}

}  // namespace

std::string application_table(const proto::GetApplicationsRequest& filter,
                              const proto::GetApplicationsResponse& response) {
  std::vector<std::string_view> states;
  for (const int state : filter.application_states()) {
    states.push_back(to_string(static_cast<ApplicationState>(state)));
  }
  std::string table = fmt::format(
      "Total number of applications (application-types: [{}], states: [{}] and tags: [{}]):{}\n",
      fmt::join(filter.application_types(), ", "), fmt::join(states, ", "),
      fmt::join(filter.application_tags(), ", "), response.applications_size());
  table += fmt::format(kApplicationRow, "Application-Id", "Application-Name", "Application-Type",
                       "User", "Queue", "State", "Final-State", "Progress", "Tracking-URL");
  for (const auto& report : response.applications()) {
    table += fmt::format(kApplicationRow, to_string(protocol::read(report.application_id())),
                         printable(report.name()), printable(report.application_type()),
                         printable(report.user()), printable(report.queue()), state_of(report),
                         final_status_of(report), progress_of(report), tracking_url_of(report));
  }
  return table;
}

std::string application_status(const proto::ApplicationReport& report) {
  std::string text = "Application Report : \n";
  const auto add = [&text](std::string_view label, const auto& value) {
    text += field(label, value);
  };
  add("Application-Id", to_string(protocol::read(report.application_id())));
  add("Application-Name", printable(report.name()));
  add("Application-Type", printable(report.application_type()));
  add("User", printable(report.user()));
  add("Queue", printable(report.queue()));
  add("Application Priority",
      or_null(report.has_priority(), std::to_string(report.priority().priority())));
  add("Start-Time", report.start_time());
  add("Finish-Time", report.finish_time());
  add("Progress", progress_of(report));
  add("State", state_of(report));
  add("Final-State", final_status_of(report));
  add("Tracking-URL", tracking_url_of(report));
  add("RPC Port", report.rpc_port());
  add("AM Host", or_null(report.has_host(), report.host()));
  add("Aggregate Resource Allocation", allocated_seconds(report));
  add("Aggregate Resource Preempted", preempted_seconds(report));
  add("Log Aggregation Status", log_aggregation_of(report));
  add("Diagnostics", report.has_diagnostics() ? printable_lines(report.diagnostics()) : "null");
  add("Unmanaged Application", report.unmanaged_application());
  add("Application Node Label Expression",
      or_null(report.has_app_node_label_expression(), report.app_node_label_expression()));
  add("AM container Node Label Expression",
      or_null(report.has_am_node_label_expression(), report.am_node_label_expression()));
  for (const auto& entry : report.app_timeouts()) {
    const auto& timeout = entry.application_timeout();
    add("TimeoutType", fmt::format("LIFETIME\tExpiryTime : {}\tRemainingTime : {}seconds",
                                   printable(timeout.expire_time()), timeout.remaining_time()));
  }
  if (report.has_rm_cluster_id()) {
    add("RMClusterId", printable(report.rm_cluster_id()));
  }
  return text + "\n";
}

}  // namespace heddle::cli
