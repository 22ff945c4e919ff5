#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "web/http.h"

namespace heddle {
class Workers;
}

namespace heddle::web {

using Handler = std::function<void(Request, Reply)>;

class Routes {
 public:
  // `pattern` is a path such as "/ws/v1/cluster/apps/{id}"; a last segment of "..." stands for any
  // further ones, or none. The first route that fits is taken. A GET route answers HEAD too. Every
  // method but GET, HEAD and OPTIONS counts as a write. The handler runs on the server's thread,
  // and so must not wait.
  void add(std::string method, std::string_view pattern, Handler handler);

  // For a handler that may wait: for a look-up of groups, a file or a lock. It runs on one of the
  // server's workers, beside other calls of itself.
  void add_blocking(std::string method, std::string_view pattern, Handler handler);

  // Calls the handler, or answers by itself: 404, 405, or the methods for OPTIONS. Without workers,
  // every handler runs on the calling thread.
  void dispatch(Request request, Reply reply, Workers* workers = nullptr) const;

 private:
  struct Route {
    std::string method;
    std::vector<std::string> segments;
    Handler handler;
    bool may_block = false;
  };

  std::vector<Route> routes_;
};

// Fills in the request's target, path and query from "/a/b?c=d". False if that is malformed.
bool parse_target(std::string_view target, Request& request);

}  // namespace heddle::web
