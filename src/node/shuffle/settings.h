#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/address.h"
#include "base/time.h"
#include "config/site.h"

namespace heddle::node {

struct ShuffleSettings {
  std::vector<std::string> names;  // that the site gives the service; none if it is off
  HostPort listen;
  int threads = 1;
  std::size_t most_connections = 0;  // past it, callers are told to come back; 0 for no limit
  bool keeps_alive = false;          // whether or not a caller asks for it
  Duration keep_alive_time{};
  std::size_t index_cache_bytes = 0;
};

// Reads yarn.nodemanager.aux-services, and mapred-site.xml if that names the shuffle. Services that
// we lack become warnings of `site`.
ShuffleSettings read_shuffle_settings(config::Site& site, const std::string& listen_host);

}  // namespace heddle::node
