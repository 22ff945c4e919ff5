#include "rpc/client.h"

#include <condition_variable>
#include <mutex>

#include "rpc/client_connection.h"

namespace heddle::rpc {

// Other threads use only its mailbox.
struct Client::Channel {
  Loop& loop;
  std::shared_ptr<Mailbox> mailbox;
  ClientOptions options;
  std::weak_ptr<ClientConnection> current;

  void call(std::string_view method, std::string_view request, Callback<std::string_view> done) {
    if (const auto connection = current.lock(); connection && connection->takes_calls()) {
      connection->call(method, request, std::move(done));
      return;
    }
    release();
    const auto connection = std::make_shared<ClientConnection>(loop, options);
    current = connection;
    connection->call(method, request, std::move(done));
    connection->start();
  }

  void release() const {
    if (const auto connection = current.lock()) {
      connection->release();
    }
  }
};

Client::Client(Network& network, ClientOptions options) {
  Loop& loop = network.next_loop();
  channel_ = std::make_shared<Channel>(Channel{loop, loop.mailbox(), std::move(options), {}});
}

Client::~Client() {
  if (channel_) {
    channel_->mailbox->post([channel = channel_] { channel->release(); });
  }
}

void Client::call_bytes(std::string_view method, std::string request,
                        Callback<std::string_view> done) {
  // Shared, so that it is still here to be called if the mailbox is closed.
  const auto callback = std::make_shared<Callback<std::string_view>>(std::move(done));
  const bool posted = channel_->mailbox->post(
      [channel = channel_, method = std::string(method), request = std::move(request), callback] {
        channel->call(method, request, std::move(*callback));
      });
  if (!posted) {
    (*callback)(
        std::unexpected(CallError{CallError::Kind::kInterrupted, {}, "the network has stopped"}));
  }
}

CallError Client::malformed_response(std::string_view method) {
  return {CallError::Kind::kTransport, {}, fmt::format("the answer to {} is malformed", method)};
}

BlockingClient::BlockingClient(ClientOptions options)
    : network_(1), client_(network_, std::move(options)) {}

CallResult<std::string> BlockingClient::call_bytes(std::string_view method, std::string request,
                                                   const std::stop_token& stop) {
  // Shared, because an interrupted call is answered after we have left.
  struct Slot {
    std::mutex mutex;
    std::condition_variable_any filled;
    std::optional<CallResult<std::string>> result;
  };
  const auto slot = std::make_shared<Slot>();
  if (!stop.stop_requested()) {
    client_.call_bytes(method, std::move(request), [slot](CallResult<std::string_view> answer) {
      const std::scoped_lock lock(slot->mutex);
      slot->result.emplace(std::move(answer));
      slot->filled.notify_one();
    });
  }
  std::unique_lock lock(slot->mutex);
  if (!slot->filled.wait(lock, stop, [&] { return slot->result.has_value(); })) {
    return std::unexpected(CallError{CallError::Kind::kInterrupted, {}, "interrupted"});
  }
  return *std::move(slot->result);
}

}  // namespace heddle::rpc
