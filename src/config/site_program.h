#pragma once

#include <cstddef>
#include <stop_token>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "config/environment.h"

namespace heddle::config {

struct ProgramLimits {
  Duration time;
  std::size_t output_bytes = 0;  // of each stream
};

struct ProgramOutput {
  int exit_code = 0;
  std::string output;
  std::string complaints;  // the end of its standard error
};

// Runs one of the site's scripts to its end. The first word is a path. Past a limit, or at a stop,
// its process group is killed, and that is an error.
Result<ProgramOutput> run_site_program(const std::vector<std::string>& command,
                                       const Environment& environment, const ProgramLimits& limits,
                                       const std::stop_token& stop = {});

}  // namespace heddle::config
