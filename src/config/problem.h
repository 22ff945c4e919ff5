#pragma once

#include <string>

#include "model/origin.h"

namespace heddle::config {

// Something wrong in the configuration. A fault of the file itself has no key.
struct Problem {
  Origin origin;
  std::string cause;

  bool operator==(const Problem&) const = default;
};

// "/etc/hadoop/yarn-site.xml:12: yarn.acl.enable: <cause>", less the parts that are not known.
std::string to_string(const Problem& problem);

}  // namespace heddle::config
