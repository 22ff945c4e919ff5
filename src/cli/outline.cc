#include "cli/outline.h"

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "base/text.h"
#include "cli/usage_codes.h"

namespace heddle::cli {
namespace {

OptionOutline outline_option(const CLI::Option& option, std::string_view dashes) {
  OptionOutline outline{.summary = option.get_description()};
  for (const std::string& name : option.get_lnames()) {
    outline.names.push_back(fmt::format("{}{}", dashes, name));
  }
  for (const std::string& name : option.get_snames()) {
    outline.names.push_back("-" + name);
  }
  if (outline.names.empty()) {
    outline.names.push_back(option.get_name(true));
  }
  if (option.get_items_expected_max() == 0) {
    return outline;
  }
  // CLI11 adds what its checks allow, as in "TEXT:{a,b}" and "TEXT:FILE".
  outline.value = option.get_type_name();
  if (const std::size_t set = outline.value.find('{'); set != std::string::npos) {
    outline.choices = split_list(outline.value.substr(set + 1, outline.value.find('}') - set - 1));
    outline.value = fmt::format("{}", fmt::join(outline.choices, "|"));
  } else if (outline.value.starts_with("TEXT:")) {
    outline.value.erase(0, outline.value.find(':') + 1);
  }
  outline.value = outline.value.empty() ? "VALUE" : outline.value;
  if (!option.get_default_str().empty()) {
    outline.summary += fmt::format(" [default: {}]", option.get_default_str());
  }
  return outline;
}

CommandOutline outline_command(const CLI::App& command, const CLI::App& program) {
  CommandOutline outline{{command.get_name()}, command.get_description(), command.get_footer(), {}};
  std::ranges::copy(command.get_aliases(), std::back_inserter(outline.names));
  // A group of options is a subcommand with no name.
  auto holders =
      command.get_subcommands([](const CLI::App* inner) { return inner->get_name().empty(); });
  holders.push_back(&command);
  for (const CLI::App* holder : holders) {
    for (const CLI::Option* option : holder->get_options()) {
      if (option->get_group().empty() || (holder != &command && option == holder->get_help_ptr())) {
        continue;
      }
      const bool is_common = program.get_option_no_throw(option->get_name()) != nullptr;
      const bool has_one_dash = is_yarns_command(command.get_name()) && !is_common;
      outline.options.push_back(outline_option(*option, has_one_dash ? "-" : "--"));
      outline.options.back().is_common = is_common;
    }
  }
  return outline;
}

}  // namespace

std::vector<CommandOutline> outline_of(const CLI::App& program) {
  std::vector<CommandOutline> outlines{outline_command(program, program)};
  for (const CLI::App* command : program.get_subcommands({})) {
    if (!command->get_group().empty()) {
      outlines.push_back(outline_command(*command, program));
    }
  }
  return outlines;
}

}  // namespace heddle::cli
