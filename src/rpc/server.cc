#include "rpc/server.h"

#include <sys/socket.h>

#include <utility>

#include "rpc/sasl.h"
#include "rpc/server_connection.h"

namespace heddle::rpc {

// Accepts connections on one loop, and deals them out to all.
class Server::Listener final : public Resident, public std::enable_shared_from_this<Listener> {
 public:
  Listener(Network& network, ServerOptions options)
      : network_(network), loop_(network.next_loop()), port_(std::make_shared<Port>()) {
    port_->options = std::move(options);
  }

  Result<> listen(ListeningSocket socket) {
    port_->options.address = socket.address;
    protocol_ = socket.is_v4 ? Tcp::v4() : Tcp::v6();
    if (boost::system::error_code error; acceptor_.assign(protocol_, socket.fd.get(), error)) {
      return fail("cannot listen on {}: {}", to_string(socket.address), error.message());
    }
    socket.fd.release();
    return {};
  }

  [[nodiscard]] std::uint16_t port() const { return port_->options.address.port; }

  void serve() {
    loop_.mailbox()->post([self = shared_from_this()] {
      self->loop_.enter(self, self->port_.get());
      self->await_connections();
    });
  }

  void stop() {
    *port_->is_gone = true;
    for (const auto& loop : network_.loops_) {
      loop->mailbox()->post_and_wait([&] { loop->evict_those_of(port_.get()); });
    }
    port_->workers.stop();
  }

  void evict() override {
    boost::system::error_code ignored;
    ignored = acceptor_.close(ignored);
    pause_.cancel();
    loop_.leave(this);
  }

 private:
  static constexpr int kAcceptsPerTurn = 64;
  static constexpr Duration kPauseAfterError{100};

  void await_connections() {
    acceptor_.async_wait(Tcp::acceptor::wait_read, [self = shared_from_this()](auto /*error*/) {
      self->accept_connections();
    });
  }

  // Asio's own accept cannot set close-on-exec.
  void accept_connections() {
    if (!acceptor_.is_open()) {
      return;
    }
    for (int turn = 0; turn < kAcceptsPerTurn; ++turn) {
      UniqueFd accepted(::accept4(acceptor_.native_handle(), nullptr, nullptr, SOCK_CLOEXEC));
      if (accepted) {
        hand_over(std::move(accepted));
      } else if (errno == EAGAIN) {
        break;
      } else if (errno != ECONNABORTED) {
        pause_after(fail_errno("cannot accept a connection").error());
        return;
      }
    }
    await_connections();
  }

  // Out of descriptors, say: the connection stays in the queue, and trying at once would spin.
  void pause_after(const Error& error) {
    port_->warn(error.message);
    pause_.expires_after(kPauseAfterError);
    pause_.async_wait([self = shared_from_this()](auto /*error*/) { self->accept_connections(); });
  }

  void hand_over(UniqueFd accepted) {
    Loop& loop = network_.next_loop();
    loop.mailbox()->post(
        [&loop, port = port_, protocol = protocol_, accepted = std::move(accepted)]() mutable {
          if (!*port->is_gone) {
            std::make_shared<ServerConnection>(loop, port)->start(protocol, std::move(accepted));
          }
        });
  }

  Network& network_;
  Loop& loop_;
  std::shared_ptr<Port> port_;
  Tcp protocol_ = Tcp::v4();
  Tcp::acceptor acceptor_{loop_.context()};
  asio::steady_timer pause_{loop_.context()};
};

Result<std::unique_ptr<Server>> Server::bind(Network& network, ServerOptions options) {
  ListeningSocket socket = HEDDLE_TRY(ListeningSocket::open(options.address));
  return bind(network, std::move(socket), std::move(options));
}

Result<std::unique_ptr<Server>> Server::bind(Network& network, ListeningSocket socket,
                                             ServerOptions options) {
  if (options.tokens) {
    HEDDLE_TRY(start_sasl());
  }
  auto listener = std::make_shared<Listener>(network, std::move(options));
  HEDDLE_TRY(listener->listen(std::move(socket)));
  return std::unique_ptr<Server>(new Server(std::move(listener)));
}

Result<std::unique_ptr<Server>> Server::start(Network& network, ServerOptions options) {
  auto server = HEDDLE_TRY(bind(network, std::move(options)));
  server->serve();
  return server;
}

Server::Server(std::shared_ptr<Listener> listener) : listener_(std::move(listener)) {}

Server::~Server() { listener_->stop(); }

void Server::serve() { listener_->serve(); }

std::uint16_t Server::port() const { return listener_->port(); }

}  // namespace heddle::rpc
