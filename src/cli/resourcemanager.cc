#include "base/log.h"
#include "cli/background.h"
#include "cli/command.h"
#include "cli/stop_signals.h"
#include "config/site.h"
#include "manager/manager.h"

namespace heddle::cli {
namespace {

Result<int> serve_as_manager(config::Site& site, const std::function<void()>& started) {
  const StopSignals signals;
  const auto manager = manager::Manager::start(site, signals.token());
  if (!manager && signals.signal() == 0) {
    return std::unexpected(manager.error());
  }
  if (manager) {
    started();
  }
  signals.wait();
  log::info("The manager is stopping");
  return 0;
}

}  // namespace

Action resourcemanager_command(CLI::App& /*command*/) {
  return [](const Invocation& invocation) {
    return run_daemon("resourcemanager", invocation, serve_as_manager);
  };
}

}  // namespace heddle::cli
