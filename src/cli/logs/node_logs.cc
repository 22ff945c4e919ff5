#include "cli/logs/node_logs.h"

#include <thread>

#include "base/text.h"
#include "web/json.h"
#include "web/url.h"

namespace heddle::cli {
namespace {

using web::Json;

constexpr std::size_t kMostHeadingBytes = 16 << 10;
constexpr std::int64_t kFirstRoomToGrow = 16 << 10;

// Null if the node has no such thing.
HttpResult<Json> get_json(const NodeClient& node, const std::string& target) {
  HttpResult<std::string> body = node.get(target);
  if (!body && body.error().is_absent()) {
    return Json();
  }
  Json json = Json::parse(HEDDLE_TRY(std::move(body)), nullptr, false);
  if (json.is_discarded()) {
    return fail("node {} does not answer {} in JSON", to_string(node.id()), target);
  }
  return json;
}

const Json& member(const Json& object, const char* name) {
  static const Json none;
  return object.contains(name) ? object[name] : none;
}

std::string text_of(const Json& value) { return value.is_string() ? value.get<std::string>() : ""; }

// Hadoop gives a list of one item as that item.
Json items_of(const Json& value) {
  return value.is_array() || value.is_null() ? value : Json::array({value});
}

std::set<ContainerId> container_ids(const Json& list) {
  std::set<ContainerId> ids;
  for (const Json& item : items_of(list)) {
    if (const auto id = parse_container_id(text_of(item))) {
      ids.insert(*id);
    }
  }
  return ids;
}

std::string container_path(const ContainerId& id) {
  return "/ws/v1/node/containers/" + to_string(id);
}

HttpResult<> list_container(const NodeClient& node, const ContainerId& id,
                            const LogSelection& selection, NodeLogs& out) {
  const Json answer = HEDDLE_TRY(get_json(node, container_path(id) + "/logs"));
  const Json& top = answer.contains("containerLogsInfoes") ? answer["containerLogsInfoes"] : answer;
  std::map<std::string, LogLabel> found;
  for (const Json& group : items_of(member(top, "containerLogsInfo"))) {
    if (text_of(member(group, "logAggregationType")) != to_string(node::LogPlace::kLocal)) {
      continue;
    }
    for (const Json& file : items_of(member(group, "containerLogInfo"))) {
      const std::string name = text_of(member(file, "fileName"));
      const auto size = parse_number<std::int64_t>(text_of(member(file, "fileSize")));
      out.logged.insert(id);
      if (size >= 0 && selection.wants(name)) {
        found[name] = {.container = id,
                       .name = name,
                       .node = to_string(node.id()),
                       .modified = text_of(member(file, "lastModifiedTime")),
                       .size = *size};
      }
    }
  }
  for (auto& [name, log] : found) {
    out.logs.push_back(std::move(log));
  }
  return {};
}

HttpResult<NodeLogs> survey_node(const NodeClient& node, const LogSelection& selection,
                                 const Surveyed& before) {
  static const std::set<std::string> active{"NEW", "INITING", "RUNNING",
                                            "FINISHING_CONTAINERS_WAIT"};
  const Json answer =
      HEDDLE_TRY(get_json(node, "/ws/v1/node/apps/" + to_string(selection.application)));
  const Json& application = member(answer, "app");
  if (application.is_null()) {
    return NodeLogs();
  }
  NodeLogs found{.is_active = active.contains(text_of(member(application, "state")))};
  std::set<ContainerId> listed = container_ids(member(application, "containerids"));
  if (found.is_active) {
    found.current = listed;
  }
  if (const Json& logged = member(application, "containersWithLogs"); !logged.is_null()) {
    listed.merge(container_ids(logged));
  } else {
    // Hadoop's node does not name the containers that have ended, but has their logs.
    listed.insert(selection.containers.begin(), selection.containers.end());
    listed.insert(before.undrained.begin(), before.undrained.end());
  }
  std::erase_if(
      listed, [&](const auto& id) { return !selection.wants(id) || before.drained.contains(id); });
  std::erase_if(found.current, [&](const auto& id) { return !selection.wants(id); });
  for (const ContainerId& id : listed) {
    HEDDLE_TRY(list_container(node, id, selection, found));
  }
  return found;
}

// One answer to ?size=N: a heading with the log's length just now, the bytes, and more words.
class LogAnswer {
 public:
  LogAnswer(std::int64_t size_asked, ByteRange& wanted, const NodeClient::Sink& sink)
      : size_asked_(size_asked), wanted_(wanted), sink_(sink) {}

  // It also fails to cut short an answer that has no more to give.
  Result<> take(std::string_view bytes) {
    if (!length_) {
      heading_ += bytes;
      bytes = HEDDLE_TRY(read_heading());
      if (!length_) {
        return {};
      }
    }
    if (!starts_too_late()) {
      const std::int64_t size = std::ssize(bytes);
      bytes = bytes.substr(std::min(wanted_.start - position_, size), wanted_.length());
      position_ += size;
      if (!bytes.empty()) {
        HEDDLE_TRY(sink_(bytes));
        wanted_.start += std::ssize(bytes);
      }
    }
    return is_done() || starts_too_late() ? fail("the rest is not needed") : Result<>();
  }

  [[nodiscard]] bool is_done() const { return length_ && wanted_.length() == 0; }
  [[nodiscard]] bool starts_too_late() const { return length_ && first_ > wanted_.start; }
  [[nodiscard]] std::int64_t length() const { return *length_; }

 private:
  // Gives the bytes that came after it.
  Result<std::string_view> read_heading() {
    constexpr std::string_view kBefore = "\nLogLength:";
    constexpr std::string_view kAfter = "\nLogContents:\n";
    const std::size_t end = heading_.find(kAfter);
    if (end == std::string::npos && heading_.size() < kMostHeadingBytes) {
      return {};
    }
    const std::size_t start = heading_.rfind(kBefore, end);
    if (end != std::string::npos && start != std::string::npos) {
      const std::size_t digits = start + kBefore.size();
      length_ = parse_number<std::int64_t>(heading_.substr(digits, end - digits));
    }
    if (length_.value_or(-1) < 0) {
      length_.reset();
      return fail("a node's answer does not start as a log does");
    }
    position_ = first_ = node::head_or_tail(*length_, size_asked_).start;
    wanted_.end = std::clamp(*length_, wanted_.start, wanted_.end);
    return std::string_view(heading_).substr(end + kAfter.size());
  }

  std::int64_t size_asked_;
  ByteRange& wanted_;
  const NodeClient::Sink& sink_;
  std::string heading_;
  std::optional<std::int64_t> length_;
  std::int64_t first_ = 0;     // where in the log the answer starts
  std::int64_t position_ = 0;  // and where its next byte is
};

}  // namespace

std::vector<HttpResult<NodeLogs>> survey(const std::vector<NodeClient>& nodes,
                                         const LogSelection& selection, const Surveyed& before) {
  std::vector<HttpResult<NodeLogs>> answers(nodes.size());
  in_parallel(nodes.size(), [&](std::size_t index) {
    answers[index] = survey_node(nodes[index], selection, before);
  });
  return answers;
}

// Hadoop's node gives only a log's head or its tail. So to start in the middle we ask for a tail
// with room for the log to have grown, and ask again if it has grown more.
HttpResult<> fetch_log(const NodeClient& node, const LogLabel& log, ByteRange range,
                       const Retries& retries, const NodeClient::Sink& sink) {
  std::int64_t length = log.size;
  std::int64_t room = kFirstRoomToGrow;
  for (int failures = 0; range.length() > 0;) {
    const std::int64_t start = range.start;
    const std::int64_t size = start == 0 ? range.end : start - length - room;
    LogAnswer answer(size, range, sink);
    HttpResult<> outcome =
        node.stream(fmt::format("{}/logs/{}?size={}", container_path(log.container),
                                web::percent_encode(log.name), size),
                    std::bind_front(&LogAnswer::take, &answer));
    if (answer.is_done()) {
      break;
    }
    if (answer.starts_too_late()) {
      room = 2 * (room + answer.length() - length);
      length = answer.length();
    } else if (outcome) {
      return fail("node {} sent too little of {}", to_string(node.id()), log.name);
    } else if (outcome.error().status != HttpFailure::kNoAnswer) {
      return outcome;
    } else if (range.start == start) {
      if (retries.most >= 0 && failures++ >= retries.most) {
        return outcome;
      }
      std::this_thread::sleep_for(retries.pause);
    }
  }
  return {};
}

}  // namespace heddle::cli
