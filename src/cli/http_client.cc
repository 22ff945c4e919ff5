#include "cli/http_client.h"

#include <curl/curl.h>

#include <memory>

#include "web/json.h"
#include "web/url.h"

namespace heddle::cli {
namespace {

constexpr std::size_t kMostAnswerBytes = std::size_t{256} << 20;
constexpr std::size_t kMostRefusalBytes = 16 << 10;
constexpr long kConnectSeconds = 5;
constexpr long kSilentSeconds = 60;

struct Transfer {
  CURL* handle;
  const HttpClient::Sink& sink;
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

HttpResult<> HttpClient::stream(std::string_view target, const Sink& sink) const {
  return call("GET", target, sink);
}

HttpResult<std::string> HttpClient::get(std::string_view target) const {
  return whole("GET", target);
}

HttpResult<std::string> HttpClient::put(std::string_view target, const std::string& json) const {
  return whole("PUT", target, json);
}

HttpResult<std::string> HttpClient::whole(const char* method, std::string_view target,
                                          const std::string& json) const {
  std::string body;
  const auto collect = [&](std::string_view bytes) -> Result<> {
    if (body.size() + bytes.size() > kMostAnswerBytes) {
      return fail("{} answers with more than {} bytes", subject_, kMostAnswerBytes);
    }
    body += bytes;
    return {};
  };
  HEDDLE_TRY(call(method, target, collect, json));
  return body;
}

HttpResult<> HttpClient::call(const char* method, std::string_view target, const Sink& sink,
                              const std::string& json) const {
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  if (!handle) {
    return fail("libcurl cannot start");
  }
  const std::string url = fmt::format("http://{}{}{}user.name={}", address_, target,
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
  const std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(
      curl_slist_append(nullptr, "Content-Type: application/json"), curl_slist_free_all);
  if (!json.empty()) {
    curl_easy_setopt(handle.get(), CURLOPT_HTTPHEADER, headers.get());
    curl_easy_setopt(handle.get(), CURLOPT_POSTFIELDS, json.c_str());
  }
  const CURLcode code = curl_easy_perform(handle.get());
  HEDDLE_TRY(transfer.sunk);
  const long status = code == CURLE_OK ? transfer.status() : HttpFailure::kNoAnswer;
  if (status == 200) {
    return {};
  }
  const std::string cause =
      code == CURLE_OK ? cause_of_refusal(transfer.refusal, status) : curl_easy_strerror(code);
  const std::string message = fmt::format("{} (http://{}): {}{}", subject_, address_, cause,
                                          code == CURLE_OK ? "" : advice_);
  HttpFailure failure({message}, status);
  failure.body = std::move(transfer.refusal);
  return std::unexpected(std::move(failure));
}

}  // namespace heddle::cli
