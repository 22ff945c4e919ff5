#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "base/peer.h"
#include "rpc/message.h"
#include "rpc/reply.h"

namespace heddle::rpc {

// Who is at the other end of a connection, once that has been believed or proved.
struct Caller {
  std::string name;
  Peer peer;
  std::string token_identifier;  // empty unless it proved that it holds this token
};

// Runs on the connection's network thread, so it must not block, and may run on several threads
// at once. `caller` and `request` are good only until it returns.
using Handler = std::function<void(const Caller& caller, std::string_view request, Reply reply)>;

// One protocol's methods. A call to any other gets an error that names it.
class Service {
 public:
  explicit Service(std::string_view protocol) : protocol_(protocol) {}

  void add(std::string_view method, Handler handler);

  // `handler` takes (const Caller&, Request&&, Reply). It never sees a malformed request.
  template <class Request, class Response, class TypedHandler>
  void add(Method<Request, Response> method, TypedHandler handler) {
    add(method.name, [handler = std::move(handler), name = method.name](
                         const Caller& caller, std::string_view bytes, Reply reply) {
      if (Request request; parse(bytes, request)) {
        handler(caller, std::move(request), std::move(reply));
      } else {
        reply.fail(malformed_request(name));
      }
    });
  }

  // For every method that has no handler of its own.
  void add_for_the_rest(Handler handler) { rest_ = std::move(handler); }

  [[nodiscard]] const std::string& protocol() const { return protocol_; }
  [[nodiscard]] const Handler* find(const std::string& method) const;

  static RemoteError malformed_request(std::string_view method);

 private:
  std::string protocol_;
  absl::flat_hash_map<std::string, Handler> handlers_;
  Handler rest_;
};

}  // namespace heddle::rpc
