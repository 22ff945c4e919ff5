#include "rpc/channel.h"

#include <utility>

namespace heddle::rpc {

void Channel::call(std::string_view method, std::string_view request,
                   Client::Callback<std::string_view> done) {
  const auto old = current_.lock();
  if (old && old->takes_calls()) {
    old->call(method, request, std::move(done));
    return;
  }
  if (old) {
    old->release();
  }
  const auto connection = std::make_shared<ClientConnection>(loop_, options_);
  current_ = connection;
  connection->call(method, request, std::move(done));
  connection->start();
  if (is_released_) {
    connection->release();
  }
}

void Channel::release() {
  is_released_ = true;
  if (const auto connection = current_.lock()) {
    connection->release();
  }
}

void Channel::abandon() {
  if (const auto connection = current_.lock()) {
    connection->abandon();
  }
}

Channels::Channels(Loop& own_loop, ClientOptions options)
    : loop(own_loop), mailbox(own_loop.mailbox()), patience(options.failover_patience) {
  const std::vector<HostPort> alternates = std::exchange(options.alternates, {});
  all.emplace_back(loop, options);
  for (const HostPort& address : alternates) {
    options.address = address;
    all.emplace_back(loop, options);
  }
}

void Channels::release() {
  for (Channel& channel : all) {
    channel.release();
  }
}

}  // namespace heddle::rpc
