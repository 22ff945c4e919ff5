#pragma once

#include <optional>
#include <string>

#include "cli/command.h"

// The actions of rmadmin that are about the managers of a pair.
namespace heddle::cli {

struct PairOptions {
  enum class Action { kGetState, kGetAllStates, kCheckHealth, kToActive, kToStandby };

  std::optional<Action> action;
  std::string flag;  // of the action
  std::string id;
  bool force_manual = false;
  bool force_active = false;
};

void declare_pair_options(CLI::App& command, CLI::App& actions, PairOptions& options);

// Prints what `yarn rmadmin` does, and gives its exit code.
Result<int> administer_pair(const Invocation& invocation, const PairOptions& options);

}  // namespace heddle::cli
