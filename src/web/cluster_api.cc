#include "web/cluster_api.h"

#include "base/clock.h"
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
};

template <class Row, class ToJson>
Response list_response(const char* plural, const char* singular, std::vector<const Row*> rows,
                       ToJson to_json) {
  const std::size_t count = rows.size();
  return list_document(plural, singular, count,
                       [all = std::move(rows), render = std::move(to_json)](std::size_t index) {
                         return render(*all[index]);
                       });
}

Response get_info(const Reading& reading) {
  return document("clusterInfo", info_json(*reading.snapshot));
}

Response get_metrics(const Reading& reading) {
  return document("clusterMetrics", metrics_json(*reading.snapshot));
}

Response get_scheduler(const Reading& reading) { return scheduler_response(reading.snapshot); }

// Renders applications as the reader may see them. It keeps the snapshot alive.
auto application_renderer(const Reading& reading, std::vector<std::string> fields) {
  return [snapshot = reading.snapshot, viewer = reading.viewer, now = wall_now(),
          left_out = std::move(fields)](const view::ApplicationRow& row) {
    return application_json(*snapshot, row, {now, may_view(*snapshot, viewer, row), left_out});
  };
}

Response get_applications(const Reading& reading) {
  const auto filter = application_filter(reading.request.query, *reading.snapshot);
  const auto left_out = deselected_fields(reading.request.query);
  if (!filter || !left_out) {
    return error_response(Status::kBadRequest,
                          (filter ? left_out.error() : filter.error()).message);
  }
  return list_response("apps", "app", select(*reading.snapshot, *filter),
                       application_renderer(reading, *left_out));
}

Result<const view::ApplicationRow*, Response> named_application(const Reading& reading) {
  const std::string name = reading.request.parameters.first("id").value_or("");
  const auto id = parse_application_id(name);
  if (!id) {
    return std::unexpected(error_response(Status::kBadRequest, "Invalid ApplicationId: " + name));
  }
  const view::ApplicationRow* row = reading.snapshot->applications().find(*id);
  if (row == nullptr) {
    return std::unexpected(
        error_response(Status::kNotFound, fmt::format("app with id: {} not found", name)));
  }
  return row;
}

Response get_application(const Reading& reading) {
  auto row = named_application(reading);
  if (!row) {
    return std::move(row).error();
  }
  const auto left_out = deselected_fields(reading.request.query);
  if (!left_out) {
    return error_response(Status::kBadRequest, left_out.error().message);
  }
  return document("app", application_renderer(reading, *left_out)(**row));
}

Response get_attempts(const Reading& reading) {
  auto row = named_application(reading);
  if (!row) {
    return std::move(row).error();
  }
  const view::ApplicationRow& application = **row;
  const bool is_viewer = may_view(*reading.snapshot, reading.viewer, application);
  Json attempts = Json::object();
  for (const view::AttemptRow& attempt : application.attempts) {
    attempts["appAttempt"].push_back(attempt_json(attempt, application.user, is_viewer));
  }
  return document("appAttempts", std::move(attempts));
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

  void operator()(Request request, Reply reply) const {
    view::Viewer viewer = viewer_of(request);
    source([resource = get, reading = Reading{std::move(request), nullptr, std::move(viewer)},
            back = std::move(reply)](std::shared_ptr<const view::Snapshot> snapshot) mutable {
      reading.snapshot = std::move(snapshot);
      back.render([resource, whole = std::move(reading)] { return resource(whole); });
    });
  }

  [[nodiscard]] view::Viewer viewer_of(const Request& request) const {
    if (!acls_enabled || !request.user) {
      return {.sees_all = !acls_enabled};
    }
    return {policy.principal(*request.user), policy.is_administrator(*request.user)};
  }
};

}  // namespace

void add_cluster_api(Routes& routes, const view::Source& source, const access::Policy& policy,
                     bool acls_enabled) {
  const auto add = [&](const std::string& path, Response (*get)(const Reading&)) {
    // Access lists need the viewer's groups.
    std::invoke(acls_enabled ? &Routes::add_blocking : &Routes::add, routes, "GET",
                "/ws/v1/cluster" + path, SnapshotHandler{get, source, policy, acls_enabled});
  };
  add("", get_info);
  add("/info", get_info);
  add("/metrics", get_metrics);
  add("/scheduler", get_scheduler);
  add("/apps", get_applications);
  add("/apps/{id}", get_application);
  add("/apps/{id}/appattempts", get_attempts);
  add("/nodes", get_nodes);
  add("/nodes/{id}", get_node);
}

}  // namespace heddle::web
