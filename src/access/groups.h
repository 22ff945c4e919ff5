#pragma once

#include <absl/container/flat_hash_map.h>

#include <mutex>
#include <string>
#include <vector>

#include "base/time.h"
#include "config/site.h"

namespace heddle::access {

// Which groups a name is in: the site's static mapping, or else this machine's word, cached.
// Any thread may ask.
class Groups {
 public:
  explicit Groups(config::Site& site);

  [[nodiscard]] std::vector<std::string> of(const std::string& name, Instant now) const;

  // Whether of() can answer without a look-up.
  [[nodiscard]] bool knows(const std::string& name, Instant now) const;
  void forget() const;

 private:
  struct Entry {
    std::vector<std::string> groups;
    Instant expiry;
  };

  absl::flat_hash_map<std::string, std::vector<std::string>> overrides_;
  Duration lifetime_;
  Duration lifetime_if_none_;

  mutable std::mutex mutex_;
  mutable absl::flat_hash_map<std::string, Entry> cache_;
};

}  // namespace heddle::access
