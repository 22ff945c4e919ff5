#include "rpc/client.h"

#include <condition_variable>
#include <mutex>

#include "rpc/channel.h"
#include "rpc/failover.h"

namespace heddle::rpc {

ClientOptions ClientOptions::at(const std::vector<HostPort>& servers) && {
  address = servers.front();
  alternates.assign(servers.begin() + 1, servers.end());
  return std::move(*this);
}

Client::Client(Network& network, ClientOptions options)
    : channels_(std::make_shared<Channels>(network.next_loop(), std::move(options))) {}

Client::~Client() {
  if (channels_) {
    const std::shared_ptr<Mailbox> mailbox = channels_->mailbox;
    mailbox->post([channels = std::move(channels_)] { channels->release(); });
  }
}

const HostPort& Client::address() const { return channels_->all[channels_->favourite].address(); }

void Client::call_bytes(std::string_view method, std::string request,
                        Callback<std::string_view> done) {
  // Shared, so that it is still here to be called if the mailbox is closed.
  const auto callback = std::make_shared<Callback<std::string_view>>(std::move(done));
  const bool posted = channels_->mailbox->post([channels = channels_, method = std::string(method),
                                                request = std::move(request), callback]() mutable {
    if (channels->all.size() == 1) {
      channels->all.front().call(method, request, std::move(*callback));
    } else {
      call_the_leader(channels, std::move(method), std::move(request), std::move(*callback));
    }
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
