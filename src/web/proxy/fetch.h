#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/address.h"
#include "base/result.h"
#include "base/time.h"
#include "web/guard.h"
#include "web/http.h"

// All that the proxy asks of libcurl.
namespace heddle::web {

struct WebUrl {
  std::string origin;  // "http://host:port"
  std::string path;    // these two stay percent-encoded
  std::string query;

  // Takes only http and https. A relative `text` is seen from `base`.
  static Result<WebUrl> parse(const std::string& text, const std::string& base = {});

  [[nodiscard]] std::string target() const { return query.empty() ? path : path + '?' + query; }
};

struct Fetch {
  std::string method;  // GET, HEAD or PUT
  std::string url;
  Fields headers;
  std::string body;
  Duration patience{};  // with a server that says nothing

  // Asked before each connection. It gives the local address to call from, if that matters.
  std::function<Result<std::optional<IpAddress>>(const IpAddress& destination)> approve;

  // Names of headers are in lower case. The fetch ends early once one of these says false.
  std::function<bool(int status, const Fields& headers)> on_head;
  std::function<bool(std::string_view bytes)> on_bytes;
  std::function<bool()> is_wanted;
};

// Blocks. It follows no redirect, and bears the relay mark.
Result<void, Refusal> run(const Fetch& fetch);

}  // namespace heddle::web
