#pragma once

#include <atomic>
#include <memory>
#include <string>

#include "rpc/mailbox.h"
#include "rpc/share.h"

namespace heddle::rpc {

// Where a connection's replies are written, on its network thread.
class ReplySink {
 public:
  // Ends one call in flight, and returns the buffer to which its reply is to be appended.
  virtual std::string& begin_reply() = 0;

 protected:
  ~ReplySink() = default;
};

// All that a Reply holds of its connection, which it may outlive.
struct ReplyRoute {
  std::shared_ptr<Mailbox> mailbox;
  std::shared_ptr<const std::atomic<bool>> server_is_gone;
  ReplySink* sink = nullptr;     // for the network thread alone; null once the connection has ended
  std::shared_ptr<Share> share;  // likewise; null for a caller who takes no turns

  // Returns the buffer to which the call's reply is to be appended, if anyone still listens.
  [[nodiscard]] std::string* end_call() const {
    if (share) {
      share->end_call();
    }
    return sink != nullptr ? &sink->begin_reply() : nullptr;
  }
};

}  // namespace heddle::rpc
