#pragma once

#include <functional>
#include <string>

#include "cli/command.h"
#include "config/site.h"

namespace heddle::cli {

// Runs a daemon until it is told to stop, and calls `started` once it serves.
using Serve = std::function<Result<int>(config::Site& site, const std::function<void()>& started)>;

// Serves in the foreground, or does what --daemon asks, with the pid and log files of Hadoop's
// scripts. It may fork, so call it before there is any other thread.
Result<int> run_daemon(const std::string& name, const Invocation& invocation, const Serve& serve);

}  // namespace heddle::cli
