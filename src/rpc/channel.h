#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <string_view>
#include <vector>

#include "rpc/client.h"
#include "rpc/client_connection.h"

namespace heddle::rpc {

// The way to one server: a connection, made anew when there is none. For its loop's thread alone.
class Channel {
 public:
  Channel(Loop& loop, ClientOptions options) : loop_(loop), options_(std::move(options)) {}

  [[nodiscard]] const HostPort& address() const { return options_.address; }

  void call(std::string_view method, std::string_view request,
            Client::Callback<std::string_view> done);

  // From now on, a connection closes once no call waits.
  void release();
  void abandon();

 private:
  Loop& loop_;
  ClientOptions options_;
  std::weak_ptr<ClientConnection> current_;
  bool is_released_ = false;
};

// A client's channels, one for each of its servers.
struct Channels {
  Channels(Loop& own_loop, ClientOptions options);

  void release();

  Loop& loop;
  std::shared_ptr<Mailbox> mailbox;
  Duration patience;
  std::vector<Channel> all;
  std::atomic<std::size_t> favourite = 0;  // the one that answered last
};

}  // namespace heddle::rpc
