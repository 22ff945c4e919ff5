#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "cluster/messages.h"

namespace heddle::cluster {

// Nodes that became usable or unusable, for masters to catch up on. One log with a cursor for each
// master makes the loss of a rack cost the same however many applications run.
class NodeNews {
 public:
  using Cursor = std::uint64_t;

  void add(const NodeStatus& status, Instant now);
  void drop_before(Instant time);

  [[nodiscard]] Cursor end() const { return dropped_ + items_.size(); }

  // The latest on each node since the cursor, which it moves to the end.
  std::vector<std::shared_ptr<const NodeStatus>> read(Cursor& cursor) const;

 private:
  struct Item {
    Instant time;
    std::shared_ptr<const NodeStatus> status;
  };

  std::deque<Item> items_;
  Cursor dropped_ = 0;
};

}  // namespace heddle::cluster
