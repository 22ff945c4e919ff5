#include <CLI/CLI.hpp>
#include <unistd.h>

#include <memory>

#include "advice/proposal.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/invoked_site.h"
#include "cli/manager_client.h"
#include "cli/plan_text.h"
#include "cli/terminal.h"
#include "protocol/heddle.pb.h"

namespace heddle::cli {
namespace {

struct PlanOptions {
  std::string folder;
  std::vector<std::string> assignments;
  bool as_json = false;
  bool lists_all = false;
};

// Files that cannot even be read are not sent. Any other fault is for the manager to find.
Result<advice::Proposal> proposal_of(const PlanOptions& options) {
  advice::Proposal proposal;
  if (!options.folder.empty()) {
    auto site = config::Site::load(options.folder);
    HEDDLE_TRY(site.verdict());
    HEDDLE_TRY(require_site_files(site));
    proposal = HEDDLE_TRY(advice::propose_files(site));
  } else if (options.assignments.empty()) {
    return fail("Name the folder with the new files, or give --set KEY=VALUE");
  }
  for (const std::string& assignment : options.assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string::npos) {
      return fail("--set takes KEY=VALUE, and not '{}'", printable(assignment));
    }
    proposal.edits.emplace_back(assignment.substr(0, equals), assignment.substr(equals + 1));
  }
  return proposal;
}

Result<int> show_plan(const PlanOptions& options, const Invocation& invocation) {
  proto::PlanRequest request;
  request.set_proposal(to_json(HEDDLE_TRY(proposal_of(options))));
  auto manager = HEDDLE_TRY(ManagerClient::of(invocation));
  const auto response = HEDDLE_TRY(manager.call_heddle(protocol::kPlan, request));
  const PlanText plan = HEDDLE_TRY(plan_text(response.text(), options.lists_all));
  HEDDLE_TRY(write_all(STDOUT_FILENO, options.as_json ? response.text() : plan.text));
  return plan.is_refused ? 1 : 0;
}

}  // namespace

Action plan_command(CLI::App& command) {
  const auto options = std::make_shared<PlanOptions>();
  command.add_option("DIR", options->folder, "The new files [default: those that are in force]")
      ->type_name("");
  command
      .add_option("--set", options->assignments, "Change a key on top of them; no value unsets it")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  command.add_flag("--all", options->lists_all, "List every queue and every container");
  command.add_flag("--json", options->as_json, "Print JSON");
  return [options](const Invocation& invocation) { return show_plan(*options, invocation); };
}

}  // namespace heddle::cli
