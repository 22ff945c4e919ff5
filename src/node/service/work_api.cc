#include "node/service/work_api.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "web/document.h"
#include "web/url.h"

namespace heddle::node {
namespace {

// What the owner's thread knows. The rest is added on a reader's.
struct WorkAtHand {
  std::vector<ContainerReport> containers;
  std::vector<ApplicationId> unfinished;
};

struct WorkRequest {
  const WorkTools& tools;
  const web::Request& http;
  WorkAtHand work;

  [[nodiscard]] const Logs& logs() const { return tools.logs.logs; }
  [[nodiscard]] std::string id() const { return http.parameters.first("id").value_or(""); }
};

using WorkView = web::Response (*)(const WorkRequest&);

struct ApplicationRow {
  std::string user;
  std::string_view state = "FINISHED";  // only its logs are left
  std::set<std::string> containers;
};

WorkAtHand work_of(const Containers& containers) {
  WorkAtHand work{.unfinished = containers.applications()};
  for (const auto& reports : {containers.live(), containers.ended()}) {
    for (const ContainerReport* report : reports) {
      work.containers.push_back(*report);
    }
  }
  return work;
}

bool may_list(const WorkRequest& request, const std::string& reader, const ApplicationId& id) {
  if (!request.tools.filters_lists) {
    return true;
  }
  const auto record = request.logs().record_of(id);
  return record && may_read_logs(request.tools.logs, reader, *record);
}

std::map<ApplicationId, ApplicationRow> application_rows(const WorkRequest& request) {
  std::map<ApplicationId, ApplicationRow> rows;
  for (const auto& record : request.logs().records()) {
    rows[record->tenant.application].user = record->tenant.user;
  }
  for (const ContainerReport& report : request.work.containers) {
    ApplicationRow& row = rows[report.grant.id.attempt.application];
    row.user = report.grant.user;
    row.containers.insert(to_string(report.grant.id));
    if (report.state != ContainerState::kComplete) {
      row.state = "FINISHING_CONTAINERS_WAIT";
    }
  }
  for (const ApplicationId& id : request.work.unfinished) {
    rows[id].state = "RUNNING";
  }
  return rows;
}

web::Json application_json(const ApplicationId& id, const ApplicationRow& row) {
  return {{"id", to_string(id)},
          {"state", row.state},
          {"user", row.user},
          {"containerids", row.containers}};
}

web::Response list_applications(const WorkRequest& request) {
  constexpr std::array<std::string_view, 7> kStates{"",
                                                    "new",
                                                    "initing",
                                                    "running",
                                                    "finishing_containers_wait",
                                                    "application_resources_cleaningup",
                                                    "finished"};
  const std::string state = to_lower(request.http.query.first("state").value_or(""));
  if (std::ranges::find(kStates, state) == kStates.end()) {
    return web::error_response(web::Status::kBadRequest, "that is not a state of an application");
  }
  const std::optional<std::string> user = request.http.query.first("user");
  const std::string reader = reader_of(request.tools.logs, request.http);
  web::Json list = web::Json::object();
  for (const auto& [id, row] : application_rows(request)) {
    if ((state.empty() || state == to_lower(row.state)) && (!user || user == row.user) &&
        may_list(request, reader, id)) {
      list["app"].push_back(application_json(id, row));
    }
  }
  return web::document("apps", std::move(list));
}

web::Response show_application(const WorkRequest& request) {
  const auto id = parse_application_id(request.id());
  if (!id) {
    return web::error_response(web::Status::kBadRequest, "that is not the id of an application");
  }
  auto rows = application_rows(request);
  const auto row = rows.find(*id);
  if (row == rows.end()) {
    return web::error_response(web::Status::kNotFound,
                               fmt::format("{} is not on this node", to_string(*id)));
  }
  const Result<std::set<ContainerId>> logged = request.logs().files().containers(*id);
  if (!logged) {
    return web::error_response(web::Status::kInternalError, logged.error().message);
  }
  std::vector<std::string> names;
  for (const ContainerId& container : *logged) {
    names.push_back(to_string(container));
    // One that came after the owner was asked must not pass for one that has ended.
    if (request.logs().is_running(container) &&
        row->second.containers.insert(names.back()).second) {
      row->second.state = "RUNNING";
    }
  }
  web::Json json = application_json(*id, row->second);
  json["containersWithLogs"] = names;
  return web::document("app", std::move(json));
}

// Diagnostics quote the logs, so they are only for those who may read them.
web::Json container_json(const WorkRequest& request, const std::string& reader,
                         const ContainerReport& report) {
  const Grant& grant = report.grant;
  const NodeAddress& node = request.tools.node;
  const auto record = request.logs().record_of(grant.id.attempt.application);
  const bool may_read = record && may_read_logs(request.tools.logs, reader, *record);
  std::vector<std::string> files;
  if (may_read) {
    for (const auto& [name, file] : request.logs().files().list(record->tenant, grant.id)) {
      files.push_back(name);
    }
  }
  return {{"id", to_string(grant.id)},
          {"state", report.state == ContainerState::kComplete ? "DONE" : "RUNNING"},
          {"exitCode", report.exit_status},
          {"diagnostics", may_read ? report.diagnostics : ""},
          {"user", grant.user},
          {"totalMemoryNeededMB", grant.resources.memory_mb()},
          {"totalVCoresNeeded", grant.resources.vcores()},
          {"executionType", "GUARANTEED"},
          {"containerLogsLink", fmt::format("http://{}/node/containerlogs/{}/{}",
                                            to_string(HostPort{node.id.host, node.http_port}),
                                            to_string(grant.id), web::percent_encode(grant.user))},
          {"nodeId", to_string(node.id)},
          {"containerLogFiles", files}};
}

web::Response list_containers(const WorkRequest& request) {
  const std::string reader = reader_of(request.tools.logs, request.http);
  web::Json list = web::Json::object();
  for (const ContainerReport& report : request.work.containers) {
    if (may_list(request, reader, report.grant.id.attempt.application)) {
      list["container"].push_back(container_json(request, reader, report));
    }
  }
  return web::document("containers", std::move(list));
}

web::Response show_container(const WorkRequest& request) {
  const auto id = parse_container_id(request.id());
  if (!id) {
    return web::error_response(web::Status::kBadRequest, "that is not the id of a container");
  }
  for (const ContainerReport& report : request.work.containers) {
    if (report.grant.id == *id) {
      return web::document(
          "container",
          container_json(request, reader_of(request.tools.logs, request.http), report));
    }
  }
  return web::error_response(web::Status::kNotFound,
                             fmt::format("{} is not on this node", to_string(*id)));
}

}  // namespace

void add_work_routes(web::Routes& routes, const WorkTools& tools) {
  const auto add = [&](std::string_view path, WorkView view) {
    routes.add("GET", path, [tools, view](web::Request request, web::Reply reply) {
      tools.owner.run(
          [&containers = tools.containers] { return work_of(containers); }, tools.logs.readers,
          [tools, view, request = std::move(request), reply = std::move(reply)](
              WorkAtHand work) mutable { reply.send(view({tools, request, std::move(work)})); });
    });
  };
  add("/ws/v1/node/apps", list_applications);
  add("/ws/v1/node/apps/{id}", show_application);
  add("/ws/v1/node/containers", list_containers);
  add("/ws/v1/node/containers/{id}", show_container);
}

}  // namespace heddle::node
