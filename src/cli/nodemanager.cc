#include <csignal>
#include <optional>

#include "base/log.h"
#include "cli/background.h"
#include "cli/command.h"
#include "cli/stop_signals.h"
#include "config/site.h"
#include "node/node.h"

namespace heddle::cli {
namespace {

Result<int> serve_as_node(config::Site& site, const std::function<void()>& started) {
  StopSignals signals(StopSignals::Hangup::kIsReported);
  std::optional<Error> dismissal;
  auto node = HEDDLE_TRY(node::Node::start(site, [&](Error reason) {
    dismissal = std::move(reason);
    signals.request_stop();
  }));
  started();
  while (signals.wait_for_hangup()) {
    node->reload();
  }
  log::info("The node is stopping");
  // A service manager sends SIGTERM for a restart too. Ctrl-C and a dismissal are for good.
  if (signals.signal() == SIGTERM) {
    node->hand_over();
  }
  node.reset();
  return dismissal ? Result<int>(std::unexpected(*dismissal)) : 0;
}

}  // namespace

Action nodemanager_command(CLI::App& /*command*/) {
  return [](const Invocation& invocation) {
    return run_daemon("nodemanager", invocation, serve_as_node);
  };
}

}  // namespace heddle::cli
