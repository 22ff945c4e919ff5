#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "rpc/mailbox.h"

namespace heddle::rpc {

// Bounds the memory that a port's connections hold in unfinished frames and unread replies. Past
// the limit, the caller who holds most loses the connections that have held theirs longest. The
// largest buffer does not count, so one huge message always passes. Any thread may call it.
class BufferBudget {
 public:
  class Holder {
   public:
    // Gives up its buffers, and with them its connection.
    virtual void shed() = 0;

   protected:
    ~Holder() = default;
  };

  struct Holding {
    std::string caller;
    std::weak_ptr<Holder> holder;
    std::shared_ptr<Mailbox> mailbox;  // of its thread
    std::size_t bytes = 0;
  };

  // Replaces what was known of `holder`. Those that are to shed hear of it through their mailboxes.
  void note(const Holder* holder, Holding holding, std::size_t limit);

 private:
  struct Entry {
    Holding holding;
    std::uint64_t rank = 0;  // rises with the time at which it began to hold
  };

  void enforce(std::size_t limit);
  [[nodiscard]] std::vector<const Holder*> oldest_first(const std::string& caller) const;

  std::mutex mutex_;
  absl::flat_hash_map<const Holder*, Entry> entries_;
  std::size_t total_ = 0;
  std::uint64_t last_rank_ = 0;
};

}  // namespace heddle::rpc
