#include "web/routes.h"

#include <algorithm>

#include "base/text.h"
#include "base/workers.h"
#include "web/url.h"

namespace heddle::web {
namespace {

// The path's parameters, if it fits the pattern.
std::optional<Fields> match(const std::vector<std::string>& pattern,
                            const std::vector<std::string>& path) {
  const bool is_open_ended = !pattern.empty() && pattern.back() == "...";
  const std::size_t fixed = pattern.size() - (is_open_ended ? 1 : 0);
  if (is_open_ended ? path.size() < fixed : path.size() != fixed) {
    return std::nullopt;
  }
  Fields parameters;
  for (std::size_t index = 0; index < fixed; ++index) {
    const std::string& segment = pattern[index];
    if (segment.starts_with('{')) {
      parameters.add(segment.substr(1, segment.size() - 2), path[index]);
    } else if (segment != path[index]) {
      return std::nullopt;
    }
  }
  return parameters;
}

}  // namespace

void Routes::add(std::string method, std::string_view pattern, Handler handler) {
  routes_.push_back({std::move(method), split_list(pattern, '/'), std::move(handler)});
}

void Routes::add_blocking(std::string method, std::string_view pattern, Handler handler) {
  add(std::move(method), pattern, std::move(handler));
  routes_.back().may_block = true;
}

void Routes::dispatch(Request request, Reply reply, Workers* workers) const {
  std::string allowed;
  for (const Route& route : routes_) {
    auto parameters = match(route.segments, request.path);
    if (!parameters) {
      continue;
    }
    if (route.method == request.method || (route.method == "GET" && request.method == "HEAD")) {
      request.parameters = std::move(*parameters);
      if (!route.may_block || workers == nullptr) {
        route.handler(std::move(request), std::move(reply));
        return;
      }
      const std::string caller = caller_key(request.peer, request.user.value_or(""));
      workers->post(caller,
                    [&route, taken = std::move(request), back = std::move(reply)]() mutable {
                      route.handler(std::move(taken), std::move(back));
                    });
      return;
    }
    allowed += route.method == "GET" ? "GET, HEAD, " : route.method + ", ";
  }
  if (allowed.empty()) {
    reply.send(error_response(Status::kNotFound, "Heddle serves nothing at this path"));
    return;
  }
  // Hadoop's clients fetch their cookie with OPTIONS.
  Response response = request.method == "OPTIONS"
                          ? Response{.content_type = "text/plain"}
                          : error_response(Status::kMethodNotAllowed,
                                           "Heddle does not serve " + request.method + " here");
  response.headers.add("Allow", allowed + "OPTIONS");
  reply.send(std::move(response));
}

bool parse_target(std::string_view target, Request& request) {
  if (!target.starts_with('/')) {
    return false;
  }
  request.target = target;
  const std::size_t path_end = std::min(target.find('?'), target.size());
  for (const std::string& segment : split_list(target.substr(0, path_end), '/')) {
    auto decoded = percent_decode(segment);
    if (!decoded) {
      return false;
    }
    request.path.push_back(std::move(*decoded));
  }
  for (std::string& pair : split_list(target.substr(std::min(path_end + 1, target.size())), '&')) {
    std::ranges::replace(pair, '+', ' ');
    const std::size_t equals = pair.find('=');
    auto name = percent_decode(pair.substr(0, equals));
    auto value = percent_decode(equals == std::string::npos ? "" : pair.substr(equals + 1));
    if (!name || !value) {
      return false;
    }
    request.query.add(std::move(*name), std::move(*value));
  }
  return true;
}

}  // namespace heddle::web
