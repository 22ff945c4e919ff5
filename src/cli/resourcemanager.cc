#include "base/log.h"
#include "cli/command.h"
#include "cli/daemon.h"
#include "cli/stop_signals.h"
#include "config/site.h"
#include "manager/manager.h"

namespace heddle::cli {

Action resourcemanager_command(CLI::App& /*command*/) {
  return [](const Invocation& invocation) -> Result<int> {
    auto site = config::Site::load(invocation.config_folder);
    raise_open_file_limit();
    const StopSignals signals;
    const auto manager = manager::Manager::start(site, signals.token());
    if (!manager && signals.signal() == 0) {
      return std::unexpected(manager.error());
    }
    signals.wait();
    log::info("The manager is stopping");
    return 0;
  };
}

}  // namespace heddle::cli
