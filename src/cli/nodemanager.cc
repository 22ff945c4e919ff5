#include <optional>

#include "base/log.h"
#include "cli/command.h"
#include "cli/daemon.h"
#include "cli/stop_signals.h"
#include "config/site.h"
#include "node/node.h"

namespace heddle::cli {

Action nodemanager_command(CLI::App& /*command*/) {
  return [](const Invocation& invocation) -> Result<int> {
    auto site = config::Site::load(invocation.config_folder);
    raise_open_file_limit();
    StopSignals signals(StopSignals::Hangup::kIsReported);
    std::optional<Error> dismissal;
    auto node = HEDDLE_TRY(node::Node::start(site, [&](Error reason) {
      dismissal = std::move(reason);
      signals.request_stop();
    }));
    while (signals.wait_for_hangup()) {
      node->reload();
    }
    log::info("The node is stopping");
    node.reset();
    return dismissal ? Result<int>(std::unexpected(*dismissal)) : 0;
  };
}

}  // namespace heddle::cli
