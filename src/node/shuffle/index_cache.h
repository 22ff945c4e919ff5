#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "model/ids.h"
#include "node/shuffle/wire.h"

namespace heddle::node {

// The indexes of map outputs, since every reducer needs each of them. Past its size, those that
// were least recently used go. Any thread may call it.
class IndexCache {
 public:
  using Key = std::pair<ApplicationId, std::string>;  // and a map's id
  using Index = std::shared_ptr<const std::vector<Segment>>;

  explicit IndexCache(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  Index find(const Key& key);  // null if it is not here
  void add(const Key& key, Index index);
  void forget(const ApplicationId& application);

 private:
  struct Entry {
    Index index;
    std::list<Key>::iterator turn;
  };
  using Entries = std::map<Key, Entry>;

  Entries::iterator erase(Entries::iterator entry);

  std::size_t most_bytes_;
  std::mutex mutex_;
  std::size_t bytes_ = 0;
  Entries entries_;
  std::list<Key> turns_;  // the next to go is first
};

}  // namespace heddle::node
