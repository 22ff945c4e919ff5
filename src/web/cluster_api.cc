#include "web/cluster_api.h"

#include "base/clock.h"
#include "base/text.h"
#include "view/filter.h"
#include "web/application_query.h"
#include "web/cluster_json.h"
#include "web/document.h"
#include "web/scheduler_json.h"

namespace heddle::web {
namespace {

constexpr std::string_view kIllegalArgument = "java.lang.IllegalArgumentException";

// What a resource is rendered from.
struct Reading {
  Request request;
  std::shared_ptr<const view::Snapshot> snapshot;
  view::Viewer viewer;
  bool filters_lists;
  PublicAddresses addresses;
};

template <class Row, class ToJson>
Response list_response(const char* plural, const char* singular, std::vector<const Row*> rows,
                       ToJson to_json) {
  const std::size_t count = rows.size();
  return list_document(plural, singular, count,
                       [all = std::move(rows), render = std::move(to_json)](
                           std::size_t index) mutable { return render(*all[index]); });
}

Response get_info(const Reading& reading) {
  const auto& cluster = reading.snapshot->cluster();
  return document("clusterInfo",
                  info_json(cluster.started, cluster.recovers ? "FileSystem" : "Null"));
}

Response get_metrics(const Reading& reading) {
  return document("clusterMetrics", metrics_json(*reading.snapshot));
}

Response get_scheduler(const Reading& reading) { return scheduler_response(reading.snapshot); }

// Renders applications as the reader may see them. It keeps the snapshot alive.
auto application_renderer(const Reading& reading, std::vector<std::string> fields) {
  return [snapshot = reading.snapshot, viewer = reading.viewer,
          detail = ApplicationDetail{wall_now(), false, std::move(fields), reading.addresses}](
             const view::ApplicationRow& row) mutable {
    detail.may_view = may_view(*snapshot, viewer, row);
    return application_json(*snapshot, row, detail);
  };
}

Response get_applications(const Reading& reading) {
  auto filter = application_filter(reading.request.query, *reading.snapshot);
  const auto left_out = deselected_fields(reading.request.query);
  if (!filter || !left_out) {
    return error_response(Status::kBadRequest,
                          (filter ? left_out.error() : filter.error()).message);
  }
  if (reading.filters_lists) {
    filter->viewable_by = reading.viewer;
  }
  return list_response("apps", "app", select(*reading.snapshot, *filter),
                       application_renderer(reading, *left_out));
}

Response get_statistics(const Reading& reading) {
  auto states = states_in(reading.request.query);
  const std::vector<std::string> types = listed_in(reading.request.query, "applicationTypes");
  if (!states || types.size() > 1) {
    return error_response(Status::kBadRequest,
                          states ? "applicationTypes may name one type" : states.error().message);
  }
  const std::string type = types.empty() ? "*" : to_lower(types.front());
  std::map<ApplicationState, std::int64_t> counts;
  for (const view::ApplicationRow& row : reading.snapshot->applications()) {
    counts[row.state] += type == "*" || type == to_lower(trim(row.type)) ? 1 : 0;
  }
  Json items;
  for (auto state = ApplicationState::kNew; state <= ApplicationState::kKilled;
       state = static_cast<ApplicationState>(std::to_underlying(state) + 1)) {
    if (states->empty() || std::ranges::count(*states, state) > 0) {
      items.push_back({{"state", to_string(state)}, {"type", type}, {"count", counts[state]}});
    }
  }
  return document("appStatInfo", wrapped("statItem", std::move(items)));
}

template <Response (*get)(const Reading&, const view::ApplicationRow&)>
Response of_application(const Reading& reading) {
  const std::string name = reading.request.parameters.first("id").value_or("");
  const auto id = parse_application_id(name);
  if (!id) {
    return error_response(Status::kBadRequest, "Invalid ApplicationId: " + name);
  }
  const view::ApplicationRow* row = reading.snapshot->applications().find(*id);
  if (row == nullptr) {
    return error_response(Status::kNotFound, fmt::format("app with id: {} not found", name));
  }
  return get(reading, *row);
}

Response get_application(const Reading& reading, const view::ApplicationRow& row) {
  const auto left_out = deselected_fields(reading.request.query);
  if (!left_out) {
    return error_response(Status::kBadRequest, left_out.error().message);
  }
  return document("app", application_renderer(reading, *left_out)(row));
}

Response get_state(const Reading& /*reading*/, const view::ApplicationRow& row) {
  return bare_document("appstate", wrapped("state", to_string(row.state)));
}

Response get_queue(const Reading& /*reading*/, const view::ApplicationRow& row) {
  return bare_document("appqueue", wrapped("queue", row.queue));
}

Response get_priority(const Reading& /*reading*/, const view::ApplicationRow& row) {
  return bare_document("applicationpriority", wrapped("priority", row.priority));
}

Response get_timeouts(const Reading& /*reading*/, const view::ApplicationRow& row) {
  return document("timeouts", wrapped("timeout", Json::array({lifetime_json(row, wall_now())})));
}

Response get_timeout(const Reading& reading, const view::ApplicationRow& row) {
  if (to_lower(reading.request.parameters.first("type").value_or("")) != "lifetime") {
    return error_response(Status::kBadRequest, "The only type of timeout is LIFETIME");
  }
  return document("timeout", lifetime_json(row, wall_now()));
}

Response get_attempts(const Reading& reading, const view::ApplicationRow& row) {
  const bool is_viewer = may_view(*reading.snapshot, reading.viewer, row);
  Json attempts = Json::object();
  for (const view::AttemptRow& attempt : row.attempts) {
    attempts["appAttempt"].push_back(attempt_json(attempt, row.user, is_viewer));
  }
  return document("appAttempts", std::move(attempts));
}

Response get_attempt(const Reading& reading, const view::ApplicationRow& row) {
  const std::string name = reading.request.parameters.first("attempt").value_or("");
  const auto id = parse_attempt_id(name);
  if (!id) {
    return error_response(Status::kBadRequest, "Invalid AppAttemptId: " + name);
  }
  if (!may_view(*reading.snapshot, reading.viewer, row)) {
    return error_response(Status::kForbidden, "You may not view " + to_string(row.id));
  }
  const auto attempt = std::ranges::find(row.attempts, *id, &view::AttemptRow::id);
  if (attempt == row.attempts.end()) {
    return error_response(Status::kNotFound, fmt::format("attempt with id: {} not found", name));
  }
  return document("appAttempt", attempt_report_json(row, *attempt, reading.addresses));
}

Response get_nodes(const Reading& reading) {
  std::vector<NodeState> states;
  for (const std::string& name : listed_in(reading.request.query, "states")) {
    const auto state = parse_node_state(name);
    if (!state) {
      return error_response(Status::kBadRequest, fmt::format("\"{}\" is not a node state", name),
                            kIllegalArgument);
    }
    states.push_back(*state);
  }
  std::vector<const view::NodeRow*> rows;
  for (const view::NodeRow& node : reading.snapshot->nodes()) {
    if (states.empty() || std::ranges::find(states, node.state) != states.end()) {
      rows.push_back(&node);
    }
  }
  return list_response("nodes", "node", std::move(rows),
                       [snapshot = reading.snapshot](const view::NodeRow& node) {
                         return node_json(*snapshot, node);
                       });
}

Response get_node(const Reading& reading) {
  const std::string name = reading.request.parameters.first("id").value_or("");
  const auto id = parse_node_id(name);
  if (!id) {
    return error_response(Status::kBadRequest,
                          fmt::format("Invalid NodeId [{}]. Expected host:port", name),
                          kIllegalArgument);
  }
  const view::NodeRow* node = reading.snapshot->nodes().find(*id);
  if (node == nullptr) {
    return error_response(Status::kNotFound, fmt::format("nodeId, {}, is not found", name));
  }
  return document("node", node_json(*reading.snapshot, *node));
}

// Fetches a snapshot, and comes back to the server's thread to render it.
struct SnapshotHandler {
  Response (*get)(const Reading&);
  view::Source source;
  const access::Policy& policy;
  bool acls_enabled;
  bool filters_lists;
  PublicAddresses addresses;

  void operator()(Request request, Reply reply) const {
    view::Viewer viewer = viewer_of(request, policy, acls_enabled);
    source([resource = get,
            reading =
                Reading{std::move(request), nullptr, std::move(viewer), filters_lists, addresses},
            back = std::move(reply)](std::shared_ptr<const view::Snapshot> snapshot) mutable {
      reading.snapshot = std::move(snapshot);
      back.render([resource, whole = std::move(reading)] { return resource(whole); });
    });
  }
};

}  // namespace

view::Viewer viewer_of(const Request& request, const access::Policy& policy, bool acls_enabled) {
  if (!acls_enabled || !request.user) {
    return {.sees_all = !acls_enabled};
  }
  return {policy.principal(*request.user), policy.is_administrator(*request.user)};
}

void add_cluster_api(Routes& routes, const view::Source& source, const access::Policy& policy,
                     bool acls_enabled, bool filters_lists, const PublicAddresses& addresses) {
  const auto add = [&](const std::string& path, Response (*get)(const Reading&)) {
    // Access lists need the viewer's groups.
    std::invoke(acls_enabled ? &Routes::add_blocking : &Routes::add, routes, "GET",
                "/ws/v1/cluster" + path,
                SnapshotHandler{get, source, policy, acls_enabled, filters_lists, addresses});
  };
  add("", get_info);
  add("/info", get_info);
  add("/metrics", get_metrics);
  add("/scheduler", get_scheduler);
  add("/apps", get_applications);
  add("/appstatistics", get_statistics);
  add("/apps/{id}", of_application<get_application>);
  add("/apps/{id}/state", of_application<get_state>);
  add("/apps/{id}/queue", of_application<get_queue>);
  add("/apps/{id}/priority", of_application<get_priority>);
  add("/apps/{id}/timeouts", of_application<get_timeouts>);
  add("/apps/{id}/timeouts/{type}", of_application<get_timeout>);
  add("/apps/{id}/appattempts", of_application<get_attempts>);
  add("/apps/{id}/appattempts/{attempt}", of_application<get_attempt>);
  add("/nodes", get_nodes);
  add("/nodes/{id}", get_node);
}

}  // namespace heddle::web
