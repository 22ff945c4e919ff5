#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/address.h"
#include "base/time.h"
#include "rpc/error.h"
#include "rpc/message.h"
#include "rpc/network.h"

namespace heddle::rpc {

struct Channels;

struct Token {
  std::string identifier;
  std::string password;
};

struct ClientOptions {
  HostPort address;
  std::string protocol;
  std::string user;       // the name to give when there is no token
  std::string real_user;  // set when acting on behalf of `user`
  std::optional<Token> token;
  Duration connect_timeout = std::chrono::seconds(20);  // to resolve, connect and authenticate
  Duration call_timeout = std::chrono::seconds(120);  // past it, all of the connection's calls fail

  // Servers that take turns with the one at `address`. See rpc/failover.h.
  std::vector<HostPort> alternates;
  Duration failover_patience{};  // how long to go on asking while each of them fails or stands by

  // From a list of all the servers, which is not empty.
  [[nodiscard]] ClientOptions at(const std::vector<HostPort>& servers) &&;
};

// Calls one protocol at one address, and never blocks. It connects at the first call, and again at
// the first call after a transport failure; without alternates it retries nothing. Any thread may
// use it.
class Client {
 public:
  // Runs exactly once: on a network thread, or at once if the network has stopped.
  template <class Response>
  using Callback = std::move_only_function<void(CallResult<Response>)>;

  Client(Network& network, ClientOptions options);
  Client(Client&&) noexcept = default;

  // Calls already made run to their end, and then the connection closes.
  ~Client();

  void call_bytes(std::string_view method, std::string request, Callback<std::string_view> done);

  template <class Request, class Response>
  void call(Method<Request, Response> method, const Request& request,
            std::type_identity_t<Callback<Response>> done) {
    call_bytes(method.name, request.SerializePartialAsString(),
               [done = std::move(done), method](CallResult<std::string_view> answer) mutable {
                 done(decode(method, std::move(answer)));
               });
  }

  // Of the server that answered last, or else the first.
  [[nodiscard]] const HostPort& address() const;

  template <class Request, class Response, class Bytes>
  static CallResult<Response> decode(Method<Request, Response> method, CallResult<Bytes> answer) {
    if (!answer) {
      return std::unexpected(std::move(answer).error());
    }
    if (Response response; parse(*answer, response)) {
      return response;
    }
    return std::unexpected(malformed_response(method.name));
  }

 private:
  static CallError malformed_response(std::string_view method);

  std::shared_ptr<Channels> channels_;
};

// A client with a network thread of its own, for callers that can wait.
class BlockingClient {
 public:
  explicit BlockingClient(ClientOptions options);

  // A stop request ends the wait at once, with kInterrupted.
  CallResult<std::string> call_bytes(std::string_view method, std::string request,
                                     const std::stop_token& stop = {});

  template <class Request, class Response>
  CallResult<Response> call(Method<Request, Response> method, const Request& request,
                            const std::stop_token& stop = {}) {
    return Client::decode(method,
                          call_bytes(method.name, request.SerializePartialAsString(), stop));
  }

  [[nodiscard]] const HostPort& address() const { return client_.address(); }

 private:
  Network network_;
  Client client_;
};

}  // namespace heddle::rpc
