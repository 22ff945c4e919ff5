#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "config/environment.h"
#include "model/keep_wish.h"

namespace heddle::node {

// For how long a job wants a container's files kept after its end.
struct Wish {
  Duration always{};
  Duration if_failed{};
  std::string malformed;  // one that could not be read, as it was written

  // The longer delay wins.
  Wish& operator|=(const Wish& other);

  [[nodiscard]] Duration delay(bool has_failed) const;
};

// Seconds, or a number with a unit such as 10m. -1 is for ever.
Result<Duration> parse_delay(std::string_view text);

Wish wish_of_tags(const std::vector<std::string>& tags);
Wish wish_of_environment(const config::Environment& environment);

// A MapReduce job's settings always have the node's key. It is a wish only if the user set it.
Wish wish_of_job_xml(std::string_view xml);

}  // namespace heddle::node
