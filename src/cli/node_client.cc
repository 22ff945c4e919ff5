#include "cli/node_client.h"

#include <curl/curl.h>

#include <algorithm>
#include <atomic>
#include <memory>
#include <thread>

#include "protocol/convert.h"
#include "web/json.h"
#include "web/url.h"

namespace heddle::cli {
namespace {

constexpr std::size_t kMostAnswerBytes = std::size_t{256} << 20;
constexpr std::size_t kMostRefusalBytes = 16 << 10;
constexpr std::size_t kMostCallsAtOnce = 64;
constexpr long kConnectSeconds = 5;
constexpr long kSilentSeconds = 60;

struct Transfer {
  CURL* handle;
  const NodeClient::Sink& sink;
  Result<> sunk;
  std::string refusal;

  [[nodiscard]] long status() const {
    long code = 0;
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &code);
    return code;
  }

  static std::size_t receive(char* bytes, std::size_t /*one*/, std::size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    if (transfer.status() == 200) {
      transfer.sunk = transfer.sink({bytes, size});
    } else if (transfer.refusal.size() < kMostRefusalBytes) {
      transfer.refusal.append(bytes, size);
    }
    return transfer.sunk ? size : CURL_WRITEFUNC_ERROR;
  }
};

std::string cause_of_refusal(const std::string& body, long status) {
  const web::Json json = web::Json::parse(body, nullptr, false);
  const web::Json::json_pointer message("/RemoteException/message");
  if (json.is_object() && json.contains(message) && json[message].is_string()) {
    return json[message];
  }
  return fmt::format("HTTP status {}", status);
}

}  // namespace

Result<std::vector<NodeClient>> NodeClient::all(ManagerClient& manager) {
  proto::GetClusterNodesRequest request;
  for (const auto state : {proto::NS_RUNNING, proto::NS_UNHEALTHY, proto::NS_DECOMMISSIONING}) {
    request.add_node_states(state);
  }
  const auto response = HEDDLE_TRY(plainly(manager.call(protocol::kGetClusterNodes, request)));
  std::vector<NodeClient> nodes;
  for (const proto::NodeReport& node : response.node_reports()) {
    nodes.emplace_back(protocol::read(node.node_id()), node.http_address(), manager.user());
  }
  std::ranges::sort(nodes, {}, &NodeClient::id);
  return nodes;
}

NodeResult<> NodeClient::stream(std::string_view target, const Sink& sink) const {
  return call("GET", target, sink);
}

NodeResult<std::string> NodeClient::get(std::string_view target) const {
  return whole("GET", target);
}

NodeResult<std::string> NodeClient::put(std::string_view target) const {
  return whole("PUT", target);
}

NodeResult<std::string> NodeClient::whole(const char* method, std::string_view target) const {
  std::string body;
  HEDDLE_TRY(call(method, target, [&](std::string_view bytes) -> Result<> {
    if (body.size() + bytes.size() > kMostAnswerBytes) {
      return fail("node {} answers with more than {} bytes", to_string(id_), kMostAnswerBytes);
    }
    body += bytes;
    return {};
  }));
  return body;
}

NodeResult<> NodeClient::call(const char* method, std::string_view target, const Sink& sink) const {
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  if (!handle) {
    return fail("libcurl cannot start");
  }
  const std::string url = fmt::format("http://{}{}{}user.name={}", http_address_, target,
                                      target.contains('?') ? '&' : '?', web::percent_encode(user_));
  Transfer transfer{.handle = handle.get(), .sink = sink};
  curl_easy_setopt(handle.get(), CURLOPT_URL, url.c_str());
  curl_easy_setopt(handle.get(), CURLOPT_CUSTOMREQUEST, method);
  curl_easy_setopt(handle.get(), CURLOPT_PROXY, "");
  curl_easy_setopt(handle.get(), CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(handle.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle.get(), CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(handle.get(), CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(handle.get(), CURLOPT_LOW_SPEED_TIME, kSilentSeconds);
  curl_easy_setopt(handle.get(), CURLOPT_WRITEFUNCTION, &Transfer::receive);
  curl_easy_setopt(handle.get(), CURLOPT_WRITEDATA, &transfer);
  const CURLcode code = curl_easy_perform(handle.get());
  HEDDLE_TRY(transfer.sunk);
  const long status = code == CURLE_OK ? transfer.status() : NodeFailure::kNoAnswer;
  if (status == 200) {
    return {};
  }
  const std::string cause =
      code == CURLE_OK ? cause_of_refusal(transfer.refusal, status) : curl_easy_strerror(code);
  return std::unexpected(NodeFailure(
      {fmt::format("node {} (http://{}): {}", to_string(id_), http_address_, cause)}, status));
}

void in_parallel(std::size_t count, const std::function<void(std::size_t)>& visit) {
  std::atomic<std::size_t> next = 0;
  std::vector<std::jthread> threads;
  while (threads.size() < std::min(count, kMostCallsAtOnce)) {
    threads.emplace_back([&] {
      for (std::size_t number = next++; number < count; number = next++) {
        visit(number);
      }
    });
  }
}

}  // namespace heddle::cli
