#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "web/http.h"

namespace heddle::web {

// Runs on the server's thread, and so must not wait.
using Handler = std::function<void(Request, Reply)>;

class Routes {
 public:
  // `pattern` is a path such as "/ws/v1/cluster/apps/{id}". The first route that fits is taken.
  // A GET route answers HEAD too. Every method but GET, HEAD and OPTIONS counts as a write.
  void add(std::string method, std::string_view pattern, Handler handler);

  // Calls the handler, or answers by itself: 404, 405, or the methods for OPTIONS.
  void dispatch(Request request, Reply reply) const;

 private:
  struct Route {
    std::string method;
    std::vector<std::string> segments;
    Handler handler;
  };

  std::vector<Route> routes_;
};

// Fills in the request's target, path and query from "/a/b?c=d". False if that is malformed.
bool parse_target(std::string_view target, Request& request);

}  // namespace heddle::web
