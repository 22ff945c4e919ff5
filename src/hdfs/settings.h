#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/address.h"
#include "base/result.h"
#include "base/time.h"

namespace heddle::config {
class Site;
}

namespace heddle::hdfs {

// What a client takes from core-site.xml and hdfs-site.xml. The defaults are Hadoop's.
struct Settings {
  std::string default_fs = "file:///";
  std::map<std::string, std::vector<HostPort>> name_services;
  bool use_data_node_host_names = false;
  std::string transfer_protection;  // which we cannot give, if the site asks for any

  // Of new files. Zero leaves it to the name node.
  std::int64_t block_bytes = 0;
  std::int64_t replication = 0;

  Duration connect_timeout = std::chrono::seconds(20);
  Duration call_timeout = std::chrono::seconds(120);
  Duration data_timeout = std::chrono::seconds(60);  // for each read or write of a data node

  // While no name node is active and ready. The pause doubles.
  std::int64_t failover_retries = 15;
  Duration first_failover_pause{500};
  Duration longest_failover_pause = std::chrono::seconds(15);

  // While a name node that has no partner cannot be reached.
  std::int64_t connect_retries = 10;
  Duration connect_pause = std::chrono::seconds(1);

  // When every replica of a block has failed, or a new pipeline has.
  std::int64_t read_retries = 3;
  Duration read_pause = std::chrono::seconds(3);
  std::int64_t write_retries = 3;

  bool operator==(const Settings&) const = default;
};

// Bad values become problems of `site`.
Settings read_settings(config::Site& site);

// One word for the command line of a program that should not read the site's files again.
std::string pack(const Settings& settings);
Result<Settings> unpack_settings(std::string_view word);

// The name nodes behind the authority of an hdfs: URL.
Result<std::vector<HostPort>> name_nodes_of(const std::string& authority, const Settings& settings);

}  // namespace heddle::hdfs
