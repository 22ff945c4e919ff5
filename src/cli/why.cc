#include <CLI/CLI.hpp>
#include <unistd.h>

#include <memory>

#include "cli/command.h"
#include "cli/manager_client.h"
#include "cli/terminal.h"
#include "protocol/heddle.pb.h"

namespace heddle::cli {

Action why_command(CLI::App& command) {
  const auto subject = std::make_shared<std::string>("root");
  const auto as_json = std::make_shared<bool>(false);
  command.add_option("SUBJECT", *subject, "An application's id, a queue, or a node as HOST[:PORT]")
      ->capture_default_str();
  command.add_flag("--json", *as_json, "Print JSON");
  return [subject, as_json](const Invocation& invocation) -> Result<int> {
    auto manager = HEDDLE_TRY(ManagerClient::of(invocation));
    proto::WhyRequest request;
    request.set_subject(*subject);
    request.set_as_json(*as_json);
    const auto response = HEDDLE_TRY(manager.call_heddle(protocol::kWhy, request));
    HEDDLE_TRY(write_all(STDOUT_FILENO, response.text()));
    return 0;
  };
}

}  // namespace heddle::cli
