#include "node/service/file_routes.h"

#include <climits>

#include "web/json.h"

namespace heddle::node {
namespace {

using web::error_response;
using web::Json;
using web::Status;

// A request whose caller is known to be its application's owner or an administrator. If the node
// has nothing of the application, it may be anyone's.
struct Call {
  FileTools tools;
  web::Request request;
  web::Reply reply;
  Asker asker;
  ContainerId container;  // only its application, if the path names no container

  [[nodiscard]] const ApplicationId& application() const { return container.attempt.application; }
};

// Runs on the owner thread.
using Answer = void (*)(Call);

std::optional<ContainerId> subject_of(const web::Request& request) {
  if (const auto container = request.parameters.first("container")) {
    return parse_container_id(*container);
  }
  const auto application = parse_application_id(request.parameters.first("app").value_or(""));
  return application ? std::optional(ContainerId{{*application, 0}, 0}) : std::nullopt;
}

void admit(Call call, Answer answer) {
  const std::optional<std::string> owner = call.tools.keeper.owner_of(call.application());
  if (owner && !call.asker.may_act_for(*owner)) {
    call.reply.send(error_response(Status::kForbidden,
                                   "only the job's owner and administrators may reach its files"));
    return;
  }
  answer(std::move(call));
}

web::Handler handler(const FileTools& tools, Answer answer) {
  return [tools, answer](web::Request request, web::Reply reply) {
    const std::optional<ContainerId> subject = subject_of(request);
    if (!subject) {
      reply.send(error_response(Status::kBadRequest, "the id in the path is malformed"));
      return;
    }
    if (!request.user) {
      reply.send(error_response(Status::kUnauthorized, "say who you are with user.name"));
      return;
    }
    const std::string name = *request.user;
    Call call{tools, std::move(request), std::move(reply), {name}, *subject};
    tools.threads.readers.run([tools, name] { return tools.policy.is_administrator(name); },
                              tools.threads.owner,
                              [call = std::move(call), answer](bool is_administrator) mutable {
                                call.asker.is_administrator = is_administrator;
                                admit(std::move(call), answer);
                              });
  };
}

Json to_json(const Keeper::Entry& entry) {
  Json json = {{"id", to_string(entry.id)},
               {"state", entry.kept != nullptr ? "KEPT" : "RUNNING"},
               {"path", entry.folder.string()}};
  if (entry.kept != nullptr) {
    json["keptUntil"] = entry.kept->granted >= kKeepForEver ? -1 : epoch_ms(entry.kept->until());
    json["bytes"] = entry.kept->footprint.bytes();
  }
  return json;
}

void send_containers(Call& call, const std::string& note) {
  Json containers = Json::array();
  for (const Keeper::Entry& entry : call.tools.keeper.entries(call.application())) {
    containers.push_back(to_json(entry));
  }
  Json answer = web::wrapped("containers", std::move(containers));
  answer["note"] = note;
  call.reply.render(
      [answer = std::move(answer)] { return web::Response{.body = web::to_text(answer)}; });
}

void show_containers(Call call) { send_containers(call, ""); }

void keep(Call call) {
  const Result<Duration> delay = parse_delay(call.request.query.first("seconds").value_or(""));
  if (!delay) {
    call.reply.send(error_response(Status::kBadRequest, "seconds: " + delay.error().message));
    return;
  }
  send_containers(call, call.tools.keeper.command(call.application(), call.asker, *delay));
}

Json to_json(const FileFacts& facts) {
  constexpr std::array kKinds{"FILE", "FOLDER", "LINK", "OTHER"};
  return {{"name", facts.name},
          {"type", kKinds.at(static_cast<std::size_t>(facts.kind))},
          {"permissions", facts.permissions},
          {"bytes", facts.bytes},
          {"modified", epoch_ms(facts.modified)},
          {"target", facts.target}};
}

Result<web::Response> listing_of(const OwnFiles& files, const Path& path) {
  const FileListing listing = HEDDLE_TRY(files.list(path));
  Json json = to_json(listing.self);
  Json& entries = json["entries"] = Json::array();
  for (const FileFacts& facts : listing.entries) {
    entries.push_back(to_json(facts));
  }
  json["leftOut"] = listing.left_out;
  return web::Response{.body = web::to_text(json)};
}

Result<web::Response> content_of(const OwnFiles& files, const Path& path) {
  UniqueFd file = HEDDLE_TRY(files.open(path));
  struct stat status{};
  if (fstat(file.get(), &status) != 0) {
    return fail_errno("cannot read " + path.string());
  }
  web::Response response{.content_type = "application/octet-stream"};
  response.headers.add("Content-Disposition", "attachment");
  response.pieces.emplace_back(web::FileRange{.file = std::move(file), .length = status.st_size});
  return response;
}

template <Result<web::Response> (*kView)(const OwnFiles&, const Path&)>
void show_path(Call call) {
  const std::string given = call.request.query.first("path").value_or("");
  if (given.size() >= PATH_MAX || given.contains('\0')) {
    call.reply.send(error_response(Status::kBadRequest, "that is no path"));
    return;
  }
  auto found = call.tools.keeper.files_of(call.container);
  if (!found) {
    call.reply.send(
        error_response(Status::kNotFound,
                       fmt::format("{} neither runs nor is kept here", to_string(call.container))));
    return;
  }
  call.tools.threads.readers.post([files = std::move(found->first), path = found->second / given,
                                   reply = std::move(call.reply)]() mutable {
    Result<web::Response> response = kView(files, path);
    reply.send(response ? *std::move(response)
                        : error_response(Status::kNotFound, response.error().message));
  });
}

}  // namespace

void add_file_routes(web::Routes& routes, const FileTools& tools) {
  routes.add("GET", "/ws/v1/node/apps/{app}/files", handler(tools, show_containers));
  routes.add("PUT", "/ws/v1/node/apps/{app}/keep", handler(tools, keep));
  routes.add("GET", "/ws/v1/node/containers/{container}/files",
             handler(tools, show_path<listing_of>));
  routes.add("GET", "/ws/v1/node/containers/{container}/file",
             handler(tools, show_path<content_of>));
}

}  // namespace heddle::node
