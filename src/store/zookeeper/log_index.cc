#include "store/zookeeper/log_index.h"

namespace heddle::store {

void LogIndex::add(const Batch& batch, std::int64_t end) {
  Commit& commit = commits_.emplace_back(Commit{end});
  for (const auto& [key, record] : batch) {
    const std::size_t bytes = key.size() + (record ? record->bytes.size() : 0);
    commit.bytes += bytes;
    if (const auto old = records_.extract(key)) {
      current_bytes_ -= old.mapped().bytes;
    }
    if (record) {
      records_[key] = {end, bytes};
      current_bytes_ += bytes;
    }
  }
  log_bytes_ += commit.bytes;
}

void LogIndex::forget_before(std::int64_t first) {
  while (!commits_.empty() && commits_.front().end <= first) {
    log_bytes_ -= commits_.front().bytes;
    commits_.pop_front();
  }
}

bool LogIndex::is_current(const std::string& key, std::int64_t commit_end) const {
  const auto found = records_.find(key);
  return found != records_.end() && found->second.end == commit_end;
}

}  // namespace heddle::store
