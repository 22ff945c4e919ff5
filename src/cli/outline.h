#pragma once

#include <string>
#include <vector>

namespace CLI {
class App;
}

// The commands and options as they are declared, for the completions and the man page.
namespace heddle::cli {

struct OptionOutline {
  std::vector<std::string> names;  // with their dashes; for a positional argument, its bare name
  std::string value;               // "FILE"; empty for a flag
  std::vector<std::string> choices;
  std::string summary;
  bool is_common = false;  // every command has it

  [[nodiscard]] bool is_positional() const { return !names.front().starts_with('-'); }
};

struct CommandOutline {
  std::vector<std::string> names;  // its own, and then its aliases
  std::string summary;
  std::string footer;
  std::vector<OptionOutline> options;
};

// The first is the program itself. What is hidden from --help is left out. The long options of
// yarn's own commands have one dash.
std::vector<CommandOutline> outline_of(const CLI::App& program);

}  // namespace heddle::cli
