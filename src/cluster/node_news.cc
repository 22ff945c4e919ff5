#include "cluster/node_news.h"

#include <absl/container/flat_hash_set.h>

#include <algorithm>

namespace heddle::cluster {

void NodeNews::add(const NodeStatus& status, Instant now) {
  items_.push_back({now, std::make_shared<const NodeStatus>(status)});
}

void NodeNews::drop_before(Instant time) {
  while (!items_.empty() && items_.front().time < time) {
    items_.pop_front();
    ++dropped_;
  }
}

std::vector<std::shared_ptr<const NodeStatus>> NodeNews::read(Cursor& cursor) const {
  std::vector<std::shared_ptr<const NodeStatus>> latest;
  absl::flat_hash_set<NodeId> seen;
  for (Cursor item = end(); item > std::max(cursor, dropped_); --item) {
    const auto& status = items_[item - 1 - dropped_].status;
    if (seen.insert(status->address->id).second) {
      latest.push_back(status);
    }
  }
  cursor = end();
  return latest;
}

}  // namespace heddle::cluster
