#include <sys/socket.h>

#include <memory>
#include <utility>

#include "rpc/responses.h"
#include "rpc/server.h"
#include "rpc/stream.h"

namespace heddle::rpc {
namespace {

// A connection that is told one thing, and is not listened to.
class UnwantedConnection final : public Stream {
 public:
  explicit UnwantedConnection(Loop& loop) : Stream(loop) {}

  void start(Tcp protocol, UniqueFd accepted, const RemoteError& error) {
    if (boost::system::error_code failure; socket().assign(protocol, accepted.get(), failure)) {
      return;
    }
    accepted.release();
    loop().enter(shared_from_this(), nullptr);
    begin_reading();
    write_refusal(output(), {.id = kNoCall}, {wire::FATAL_UNKNOWN, error});
    close_after_output();
  }

  void evict() override { close("the network has stopped"); }

 private:
  std::size_t on_input(std::string_view bytes) override { return bytes.size(); }
  void on_deadline() override {}
  void on_closed(std::string_view /*cause*/) override {}
};

}  // namespace

void turn_away(Network& network, const ListeningSocket& socket, std::size_t count,
               const RemoteError& error) {
  const Tcp protocol = socket.is_v4 ? Tcp::v4() : Tcp::v6();
  for (; count > 0; --count) {
    UniqueFd accepted(::accept4(socket.fd.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!accepted) {
      return;
    }
    Loop& loop = network.next_loop();
    loop.mailbox()->post([&loop, protocol, error, accepted = std::move(accepted)]() mutable {
      std::make_shared<UnwantedConnection>(loop)->start(protocol, std::move(accepted), error);
    });
  }
}

}  // namespace heddle::rpc
