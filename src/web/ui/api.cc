#include "web/ui/api.h"

#include <cmath>

#include "access/accounts.h"
#include "base/text.h"
#include "base/version.h"
#include "web/cluster_api.h"
#include "web/ui/question.h"

namespace heddle::web::ui {
namespace {

constexpr std::size_t kUsualRows = 50;
constexpr std::size_t kMostRows = 500;
constexpr std::size_t kMostSearchBytes = 256;

using Render = Answer (*)(const Question&);

// What a resource needs beside a snapshot. Empty if the id in its path is malformed.
using Inquiry = std::optional<view::HoldingsQuery> (*)(const Question&);

template <class Query>
std::optional<view::HoldingsQuery> about_application(const Question& question) {
  const auto id = parse_application_id(question.id());
  return id ? std::optional<view::HoldingsQuery>(Query{*id, question.window}) : std::nullopt;
}

std::optional<view::HoldingsQuery> about_node(const Question& question) {
  const auto id = parse_node_id(question.id());
  return id ? std::optional<view::HoldingsQuery>(view::ContainersOn{*id, question.window})
            : std::nullopt;
}

Result<Question, Response> question_of(const Sources& sources, Request request) {
  Question question{.request = std::move(request)};
  const auto number = [&question](std::string_view name, std::size_t usual) {
    const std::string text = question.parameter(name);
    return text.empty() ? usual : parse_number<std::size_t>(text);
  };
  const auto offset = number("offset", 0);
  const auto limit = number("limit", kUsualRows);
  if (!offset || !limit || *limit > kMostRows) {
    return refuse(
        Status::kBadRequest,
        fmt::format("offset and limit must be whole numbers, and limit at most {}", kMostRows));
  }
  if (question.parameter("q").size() > kMostSearchBytes) {
    return refuse(Status::kBadRequest, fmt::format("A search may have {} bytes", kMostSearchBytes));
  }
  question.window = {*offset, *limit};
  question.viewer = viewer_of(question.request, sources.policy, sources.acls_enabled);
  question.filters_lists = sources.filters_lists;
  return question;
}

// Fetches what is needed from the owner, and comes back to the server's thread to render it.
void ask(const Sources& sources, Render render, Inquiry inquiry, Request request, Reply reply) {
  auto asked = question_of(sources, std::move(request));
  if (!asked) {
    reply.send(std::move(asked).error());
    return;
  }
  const auto query = inquiry != nullptr ? inquiry(*asked) : std::nullopt;
  auto receive = [render, question = *std::move(asked), back = std::move(reply)](
                     std::shared_ptr<const view::Snapshot> snapshot,
                     view::Holdings holdings = {}) mutable {
    question.snapshot = std::move(snapshot);
    question.holdings = std::move(holdings);
    back.render([render, whole = std::move(question)] {
      Answer answer = render(whole);
      return answer ? Response{.body = to_text(*answer)} : std::move(answer).error();
    });
  };
  if (query) {
    sources.holdings(*query, std::move(receive));
  } else {
    sources.snapshots(std::move(receive));
  }
}

void show_session(const Request& request, Reply reply) {
  Json json{{"version", version()}, {"user", nullptr}, {"account", nullptr}};
  if (request.user) {
    json["user"] = *request.user;
  } else if (const auto account =
                 request.peer.uid ? access::find_account(*request.peer.uid) : std::nullopt) {
    json["account"] = account->name;
  }
  reply.send({.body = to_text(json)});
}

// No script can remove the cookie.
void end_session(const Request& /*request*/, Reply reply) {
  Response response{.body = "{}"};
  response.headers.add("Set-Cookie", "hadoop.auth=; Path=/; Max-Age=0; HttpOnly; SameSite=Strict");
  reply.send(std::move(response));
}

void show_history(const view::History& history, const Request& request, Reply reply) {
  constexpr std::array<const char*, view::Sample::kFigureCount> kNames{
      "totalMb",       "usedMb",     "pendingMb",         "totalVcores", "usedVcores",
      "pendingVcores", "containers", "pendingContainers", "running",     "accepted"};
  const auto seconds = parse_number<std::uint32_t>(request.query.first("seconds").value_or(""));
  if (!seconds) {
    reply.send(error_response(Status::kBadRequest, "seconds must be a whole number"));
    return;
  }
  const std::vector<view::Sample> samples = history.last(std::chrono::seconds(*seconds));
  Json json;
  Json& times = json["times"] = Json::array();
  for (const view::Sample& sample : samples) {
    times.push_back(epoch_ms(sample.time));
  }
  for (std::size_t figure = 0; figure < kNames.size(); ++figure) {
    Json& series = json[kNames[figure]] = Json::array();
    for (const view::Sample& sample : samples) {
      series.push_back(std::round(sample.figures[figure] * 10) / 10);
    }
  }
  reply.send({.body = to_text(json)});
}

}  // namespace

void add_api(Routes& routes, const Sources& sources) {
  const std::string root = "/ws/v1/heddle/ui";
  const auto add = [&](const char* path, Render render, Inquiry inquiry = nullptr) {
    // Access lists need the viewer's groups.
    std::invoke(sources.acls_enabled ? &Routes::add_blocking : &Routes::add, routes, "GET",
                root + path, std::bind_front(ask, sources, render, inquiry));
  };
  add("/overview", show_overview);
  add("/labels", list_labels);
  add("/queues", list_queues);
  add("/queues/{id}", show_queue);
  add("/apps", list_applications);
  add("/apps/{id}", show_application, about_application<view::ContainersOf>);
  add("/apps/{id}/nodes", list_application_nodes, about_application<view::NodesOf>);
  add("/nodes", list_nodes);
  add("/heat", show_heat);
  add("/nodes/{id}", show_node, about_node);
  routes.add("GET", root + "/history", std::bind_front(show_history, std::cref(sources.history)));
  routes.add_blocking("GET", root + "/session", show_session);
  routes.add("DELETE", root + "/session", end_session);
}

}  // namespace heddle::web::ui
