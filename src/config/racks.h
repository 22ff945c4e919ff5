#pragma once

#include <cstddef>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "config/site.h"

namespace heddle::config {

struct Host {
  std::string name;
  std::vector<std::string> addresses;  // none if it has none, or they were not looked up
};

// Which rack a host is in, by the site's script or table.
class Racks {
 public:
  // Racks only make work faster, so as in YARN a bad script or table is no more than a warning.
  explicit Racks(Site& site);

  [[nodiscard]] bool is_configured() const { return !script_.empty() || !table_.empty(); }

  // One for each host, or else the default rack. It blocks while the script runs.
  [[nodiscard]] std::vector<std::string> find(const std::vector<Host>& hosts,
                                              const std::stop_token& stop = {}) const;

 private:
  void read_table(Site& site);
  [[nodiscard]] std::string look_up(const Host& host) const;
  [[nodiscard]] Result<std::vector<std::string>> ask_script(const std::vector<std::string>& hosts,
                                                            const std::stop_token& stop) const;

  std::map<std::string, std::string> table_;
  std::string script_;
  std::size_t hosts_per_run_ = 0;
  Duration timeout_{};
  Environment environment_;
};

}  // namespace heddle::config
