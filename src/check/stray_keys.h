#pragma once

#include <cstddef>
#include <vector>

#include "check/report.h"
#include "config/site.h"
#include "config/start.h"

namespace heddle::check {

// The keys beyond these are listed with no nearest one.
inline constexpr std::size_t kMaxSpellings = 2000;

// Fills in what is misspelt or not honoured, and takes an allocation file's unknown elements out of
// the report's warnings. The `daemons` have read `site`, and asked for the names in `real`.
void find_stray_keys(const config::Site& site, config::Site::Names real,
                     const std::vector<config::Daemon>& daemons, Report& report);

}  // namespace heddle::check
