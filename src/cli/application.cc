#include <CLI/CLI.hpp>
#include <absl/strings/ascii.h>

#include <memory>
#include <set>

#include "base/text.h"
#include "cli/command.h"
#include "cli/manager_client.h"
#include "cli/reports.h"
#include "model/states.h"
#include "protocol/faults.h"

namespace heddle::cli {
namespace {

struct ApplicationOptions {
  bool list = false;
  std::string status;
  std::vector<std::string> kill;
  std::string states = "SUBMITTED,ACCEPTED,RUNNING";
  std::string types;
  std::string tags;
};

Result<ApplicationId> application_named(const std::string& text) {
  if (const auto id = parse_application_id(text)) {
    return *id;
  }
  return fail("'{}' is not an application id such as application_1700000000000_0001", text);
}

Result<int> list_applications(ManagerClient& manager, const ApplicationOptions& options) {
  constexpr auto kAllStates = "NEW,NEW_SAVING,SUBMITTED,ACCEPTED,RUNNING,FINISHED,FAILED,KILLED";
  const auto asked = split_list(to_lower(options.states));
  const bool all = std::ranges::find(asked, "all") != asked.end();
  std::set<ApplicationState> states;
  for (const std::string& name : split_list(all ? kAllStates : options.states)) {
    const auto state = parse_application_state(name);
    if (!state) {
      fmt::print("The application state {} is invalid.\n", name);
      fmt::print("The valid application state can be one of the following: ALL,{}\n", kAllStates);
      return kYarnFailure;
    }
    states.insert(*state);
  }

  proto::GetApplicationsRequest request;
  for (const ApplicationState state : states) {
    request.add_application_states(static_cast<proto::YarnApplicationState>(state));
  }
  for (const std::string& type : split_list(options.types)) {
    request.add_application_types(absl::AsciiStrToUpper(type));
  }
  for (const std::string& tag : split_list(options.tags)) {
    request.add_application_tags(to_lower(tag));
  }
  const auto response = HEDDLE_TRY(plainly(manager.call(protocol::kGetApplications, request)));
  fmt::print("{}", application_table(request, response));
  return 0;
}

Result<int> show_application(ManagerClient& manager, const std::string& name) {
  auto report = manager.report(HEDDLE_TRY(application_named(name)));
  if (!report && protocol::is_fault(report.error(), FaultKind::kApplicationNotFound)) {
    fmt::print("Application with id '{}' doesn't exist in RM or Timeline Server.\n", name);
    return kYarnFailure;
  }
  fmt::print("{}", application_status(HEDDLE_TRY(plainly(std::move(report)))));
  return 0;
}

// Like `yarn`, it succeeds if any of them exists.
Result<int> kill_applications(ManagerClient& manager, const std::vector<std::string>& names) {
  int exit_code = kYarnFailure;
  for (const std::string& name : names) {
    const ApplicationId id = HEDDLE_TRY(application_named(name));
    auto report = manager.report(id);
    if (!report && protocol::is_fault(report.error(), FaultKind::kApplicationNotFound)) {
      fmt::print("Application with id '{}' doesn't exist in RM.\n", name);
      continue;
    }
    const auto state = HEDDLE_TRY(plainly(std::move(report))).yarn_application_state();
    if (is_final(static_cast<ApplicationState>(state))) {
      fmt::print("Application {} has already finished \n", name);
    } else {
      fmt::print("Killing application {}\n", name);
      HEDDLE_TRY(plainly(manager.kill(id)));
    }
    exit_code = 0;
  }
  return exit_code;
}

}  // namespace

Action application_command(CLI::App& command) {
  const auto options = std::make_shared<ApplicationOptions>();
  command.alias("app");
  command.footer("One dash will do, as with yarn: heddle application -list -appStates ALL");
  auto* what = command.add_option_group("Actions")->require_option(1);
  auto* list = what->add_flag("--list", options->list, "List applications");
  what->add_option("--status", options->status, "Print an application's report")->type_name("ID");
  what->add_option("--kill", options->kill, "Kill applications")->type_name("ID");
  command.add_option("--appStates", options->states, "List these states, or ALL")
      ->capture_default_str()
      ->needs(list);
  command.add_option("--appTypes", options->types, "List these types, such as SPARK")->needs(list);
  command.add_option("--appTags", options->tags, "List those with any of these tags")->needs(list);

  return [options](const Invocation& invocation) -> Result<int> {
    auto manager = HEDDLE_TRY(ManagerClient::of(invocation));
    if (options->list) {
      return list_applications(manager, *options);
    }
    return options->kill.empty() ? show_application(manager, options->status)
                                 : kill_applications(manager, options->kill);
  };
}

}  // namespace heddle::cli
