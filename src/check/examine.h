#pragma once

#include <cstddef>
#include <functional>
#include <map>

#include "base/result.h"
#include "check/report.h"
#include "check/sizes.h"
#include "config/site.h"
#include "config/start.h"

namespace heddle::check {

// Queues times partitions. The partitions beyond it are left out, with a warning.
inline constexpr std::size_t kMaxRows = 500'000;

// How each daemon reads its settings when it starts.
using Readers = std::map<config::Daemon, std::function<void(config::Site&)>>;

// Judges a site that nothing has read yet. It fails only if `sizes` cannot be understood.
Result<Report> examine(config::Site site, const Readers& readers, const GivenSizes& sizes = {});

}  // namespace heddle::check
