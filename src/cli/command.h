#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace CLI {
class App;
}

namespace heddle::cli {

// What every command is given beside its own options.
struct Invocation {
  std::optional<std::filesystem::path> config_folder;
  std::vector<std::string> trailing;  // the words after "--", untouched
};

// Gives the exit code. An error is printed, and the code is then 1.
using Action = std::function<Result<int>(const Invocation&)>;

// What `yarn` exits with when it turns a request down.
inline constexpr int kYarnFailure = 255;

// Each declares its options on `command`, and returns what to do once they are parsed.
Action application_command(CLI::App& command);
Action cluster_command(CLI::App& command);
Action files_command(CLI::App& command);
Action fs2cs_command(CLI::App& command);
Action keep_command(CLI::App& command);
Action logs_command(CLI::App& command);
Action node_command(CLI::App& command);
Action nodemanager_command(CLI::App& command);
Action resourcemanager_command(CLI::App& command);
Action rmadmin_command(CLI::App& command);
Action run_command(CLI::App& command);
Action up_command(CLI::App& command);
Action version_command(CLI::App& command);

// What `heddle run` starts in its containers.
Action run_master_command(CLI::App& command);
Action run_task_command(CLI::App& command);

}  // namespace heddle::cli
