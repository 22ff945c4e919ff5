#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/listening.h"
#include "base/peer.h"
#include "base/result.h"
#include "base/time.h"
#include "rpc/network.h"
#include "rpc/service.h"

namespace heddle::rpc {

// Decides who is let in, and on what terms. An error's text goes to the caller.
struct Gate {
  std::function<Result<Peer>(int socket)> admit;

  // For callers without a token. `real_name` is empty unless it acts on behalf of `name`. It
  // may block, since it runs off the network threads.
  std::function<Result<>(const Peer& peer, const std::string& name, const std::string& real_name)>
      believe;

  // Whether its calls take turns with others': see Share. Without this, nobody's do.
  std::function<bool(const Peer& peer)> takes_turns;

  // For handlers that would block on a look-up of the caller. If `knows` is given and says no, the
  // call waits until `look_up` has run off the network threads.
  std::function<bool(const std::string& name)> knows;
  std::function<void(const std::string& name)> look_up;
};

struct TokenSecret {
  std::string owner;     // becomes Caller::name
  std::string password;  // what the caller must prove that it knows
};

using TokenLookup = std::function<Result<TokenSecret>(std::string_view identifier)>;

struct ServerLimits {
  // To one port, from one local account or one other machine. Root and the daemon's own account may
  // host any number of nodes and masters, and have no limit. The rest is for each connection.
  std::size_t connections_for_each_peer = 4096;

  // Parsed, a message can take fifty times its size. Real calls stay under a few megabytes.
  std::size_t frame_bytes = std::size_t{16} << 20;

  // Past either of these, no more calls are read until the caller has taken some replies.
  std::size_t calls_in_flight = 4096;
  std::size_t unsent_bytes = std::size_t{4} << 20;

  // For a caller who takes turns, over all its connections on one thread.
  std::size_t calls_for_each_caller = 32;

  // For all connections together: see BufferBudget.
  std::size_t buffered_bytes = std::size_t{256} << 20;

  // For the whole handshake. A later frame has this long from its first byte, and as much more as
  // its length takes at the slowest rate.
  Duration stall_timeout = std::chrono::seconds(30);
  std::size_t slowest_bytes_per_second = std::size_t{16} << 10;

  // Replies that the socket cannot take at once must all have left within this.
  Duration drain_timeout = std::chrono::minutes(15);
};

struct ServerOptions {
  HostPort address;  // port 0 takes a free one
  std::vector<Service> services;
  Gate gate;
  TokenLookup tokens;  // with it, only holders of a token get in; without, tokens are ignored
  ServerLimits limits;

  // Asked, on any network thread, before bytes leave. If it says no, the connection is closed.
  std::function<bool()> may_answer;
};

// One listening port that speaks Hadoop RPC version 9.
class Server {
 public:
  // Binds and listens, so that port() is known. Callers wait until serve().
  static Result<std::unique_ptr<Server>> bind(Network& network, ServerOptions options);

  // The same on a port that is open already. The address in `options` is not used.
  static Result<std::unique_ptr<Server>> bind(Network& network, ListeningSocket socket,
                                              ServerOptions options);

  // bind(), then serve().
  static Result<std::unique_ptr<Server>> start(Network& network, ServerOptions options);

  // Closes the port and its connections. When it returns, none of its handlers is running or will
  // run. Not for a network thread.
  ~Server();

  void serve();
  [[nodiscard]] std::uint16_t port() const;

 private:
  class Listener;

  explicit Server(std::shared_ptr<Listener> listener);

  std::shared_ptr<Listener> listener_;
};

// Accepts the first `count` connections that wait at a port which has no server, and ends each with
// this error, whatever it asks. Does not block.
void turn_away(Network& network, const ListeningSocket& socket, std::size_t count,
               const RemoteError& error);

}  // namespace heddle::rpc
