#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/time.h"
#include "config/site.h"

namespace heddle::store {

struct ZooKeeperSettings {
  // "scheme:text": an identity in an access list, or the proof of one.
  struct Name {
    std::string scheme;
    std::string text;
  };

  struct Right {
    Name holder;
    int permissions = 0;  // ZooKeeper's bits
  };

  std::string servers;
  Duration timeout{};
  std::vector<Right> acl;
  std::vector<Name> credentials;

  std::string cluster_id;
  std::string election_path;
  std::string state_path;
  std::size_t piece_bytes = 0;  // the most that one write carries

  [[nodiscard]] std::string place() const;  // for messages
};

// Bad values become problems of `site`.
ZooKeeperSettings read_zookeeper_settings(config::Site& site, Duration timeout);

}  // namespace heddle::store
