#pragma once

#include <cstdint>
#include <optional>

#include "base/time.h"
#include "config/site.h"
#include "model/ratio.h"
#include "node/system/folder.h"

namespace heddle::node {

struct LimitSettings {
  bool checks_physical = true;
  bool checks_virtual = false;
  Ratio virtual_ratio = Ratio::percent(210);
  Duration interval = std::chrono::seconds(3);

  bool uses_cgroups = true;
  std::optional<Path> hierarchy;
  bool cgroups_bound_memory = true;
  bool is_cpu_strict = false;
  std::int64_t cpu_percent = 100;  // of the machine, for all containers together
};

// Bad settings become problems of `site`.
LimitSettings read_limit_settings(config::Site& site);

}  // namespace heddle::node
