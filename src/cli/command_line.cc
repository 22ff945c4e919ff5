#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <array>
#include <cstdio>
#include <map>

#include "base/log.h"
#include "cli/command.h"
#include "cli/terminal.h"

namespace heddle::cli {
namespace {

constexpr int kUsageFailure = 2;

struct CommandEntry {
  const char* name;
  const char* summary;  // empty for a command that is not for people
  Action (*declare)(CLI::App&);
};

constexpr std::array kCommands{
    CommandEntry{"up", "Run a manager and a node on this machine", up_command},
    CommandEntry{"run", "Run a command in containers", run_command},
    CommandEntry{"application", "List, inspect or kill applications", application_command},
    CommandEntry{"logs", "Print or follow containers' logs", logs_command},
    CommandEntry{"files", "List or fetch the files of containers that run or are kept",
                 files_command},
    CommandEntry{"keep", "Have an application's files kept for a while", keep_command},
    CommandEntry{"node", "List nodes", node_command},
    CommandEntry{"cluster", "List node labels", cluster_command},
    CommandEntry{"rmadmin", "Change node labels, or refresh the queues", rmadmin_command},
    CommandEntry{"resourcemanager", "Run the manager", resourcemanager_command},
    CommandEntry{"nodemanager", "Run a node", nodemanager_command},
    CommandEntry{"fs2cs", "Convert a Fair Scheduler file for the Capacity Scheduler",
                 fs2cs_command},
    CommandEntry{"version", "Print the version", version_command},
    CommandEntry{"run-master", "", run_master_command},
    CommandEntry{"run-task", "", run_task_command},
};

// Takes them out of the parser's reach, which gives brackets and commas a meaning.
std::vector<std::string> take_trailing(std::vector<std::string>& words) {
  const auto mark = std::ranges::find(words, "--");
  std::vector<std::string> trailing(mark == words.end() ? mark : mark + 1, words.end());
  words.erase(mark, words.end());
  return trailing;
}

// `yarn` writes long options with one dash, as in -list.
void accept_single_dashes(CLI::App& app, std::vector<std::string>& words) {
  const auto commands = app.get_subcommands({});
  for (std::string& word : words) {
    const auto knows_it = [&](const CLI::App* command) {
      return command->get_option_no_throw("-" + word) != nullptr;
    };
    if (word.size() > 2 && word[0] == '-' && word[1] != '-' &&
        (knows_it(&app) || std::ranges::any_of(commands, knows_it))) {
      word.insert(0, "-");
    }
  }
}

void declare_common_options(CLI::App& app, Invocation& invocation) {
  app.add_option_function<std::string>(
         "--config", [&](const std::string& folder) { invocation.config_folder = folder; },
         "The folder of yarn-site.xml and the rest [default: $HADOOP_CONF_DIR]")
      ->type_name("DIR");

  static const std::map<std::string, log::Level> levels{{"debug", log::Level::kDebug},
                                                        {"info", log::Level::kInfo},
                                                        {"warn", log::Level::kWarn},
                                                        {"error", log::Level::kError}};
  app.add_option_function<std::string>(
         "--loglevel", [](const std::string& name) { log::set_level(levels.at(name)); },
         "The least that is logged [default: info]")
      ->transform(CLI::IsMember(levels, CLI::ignore_case));
}

}  // namespace

int run_command_line(std::vector<std::string> words) {
  Invocation invocation{.trailing = take_trailing(words)};
  CLI::App app("Heddle: Apache Hadoop YARN as one native program", "heddle");
  app.require_subcommand(0, 1);
  declare_common_options(app, invocation);

  std::map<const CLI::App*, Action> actions;
  for (const CommandEntry& entry : kCommands) {
    CLI::App& command = *app.add_subcommand(entry.name, entry.summary);
    command.group(*entry.summary != '\0' ? "Commands" : "");
    actions[&command] = entry.declare(command);
    declare_common_options(command, invocation);
  }

  accept_single_dashes(app, words);
  std::ranges::reverse(words);  // as CLI11 wants them
  try {
    app.parse(words);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageFailure;
  }
  if (app.get_subcommands().empty()) {
    std::fputs(app.help().c_str(), stderr);
    return kUsageFailure;
  }

  const CLI::App* chosen = app.get_subcommands().front();
  if (!invocation.trailing.empty() && chosen->get_name() != "run") {
    say(chosen->get_name() + " takes no words after --");
    return kUsageFailure;
  }

  const Result<int> exit_code = actions.at(chosen)(invocation);
  if (!exit_code) {
    say(exit_code.error().message);
  }
  return exit_code.value_or(1);
}

}  // namespace heddle::cli
