#include "node/shuffle/index_cache.h"

namespace heddle::node {
namespace {

std::size_t weight_of(const IndexCache::Key& key, const IndexCache::Index& index) {
  constexpr std::size_t kBookkeeping = 256;
  return kBookkeeping + 2 * key.second.size() + index->size() * sizeof(Segment);
}

}  // namespace

IndexCache::Index IndexCache::find(const Key& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(key);
  if (found == entries_.end()) {
    return nullptr;
  }
  turns_.splice(turns_.end(), turns_, found->second.turn);
  return found->second.index;
}

void IndexCache::add(const Key& key, Index index) {
  const std::size_t weight = weight_of(key, index);
  const std::scoped_lock lock(mutex_);
  if (weight > most_bytes_ || entries_.contains(key)) {
    return;
  }
  while (bytes_ + weight > most_bytes_) {
    erase(entries_.find(turns_.front()));
  }
  bytes_ += weight;
  entries_[key] = {std::move(index), turns_.insert(turns_.end(), key)};
}

void IndexCache::forget(const ApplicationId& application) {
  const std::scoped_lock lock(mutex_);
  auto next = entries_.lower_bound({application, ""});
  while (next != entries_.end() && next->first.first == application) {
    next = erase(next);
  }
}

IndexCache::Entries::iterator IndexCache::erase(Entries::iterator entry) {
  bytes_ -= weight_of(entry->first, entry->second.index);
  turns_.erase(entry->second.turn);
  return entries_.erase(entry);
}

}  // namespace heddle::node
