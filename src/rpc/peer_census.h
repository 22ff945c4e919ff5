#pragma once

#include <sys/types.h>

#include <cstddef>
#include <map>
#include <mutex>
#include <variant>

#include "base/address.h"

namespace heddle::rpc {

// How many connections each peer has open. Any thread may call it.
class PeerCensus {
 public:
  using Key = std::variant<uid_t, IpAddress>;

  // False, and nothing is counted, if the peer has `most` already.
  [[nodiscard]] bool enter(const Key& peer, std::size_t most) {
    const std::scoped_lock lock(mutex_);
    std::size_t& count = counts_[peer];
    if (count >= most) {
      return false;
    }
    ++count;
    return true;
  }

  void leave(const Key& peer) {
    const std::scoped_lock lock(mutex_);
    if (--counts_.at(peer) == 0) {
      counts_.erase(peer);
    }
  }

 private:
  std::mutex mutex_;
  std::map<Key, std::size_t> counts_;
};

}  // namespace heddle::rpc
