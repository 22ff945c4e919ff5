// `heddle completion`: scripts for bash and zsh, made from the options as they are declared.

#include <CLI/CLI.hpp>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include <memory>
#include <span>

#include "cli/command.h"
#include "cli/outline.h"

namespace heddle::cli {
namespace {

// Before the command, each option has one value. With no answer from us, bash offers files.
constexpr const char* kBashScript = R"(# Completions for heddle, from `heddle completion bash`.
_heddle() {{
  local word=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD-1]}}
  local command='' index options words
  for ((index = 1; index < COMP_CWORD; index++)); do
    case ${{COMP_WORDS[index]}} in
      --) return ;;
      {names}) [[ ${{COMP_WORDS[index-1]}} == -* ]] || command=${{command:-${{COMP_WORDS[index]}}}} ;;
    esac
  done
  case $command in
{cases}  esac
  [[ $word == -* ]] && words=$options
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
}}
complete -o default -F _heddle heddle
)";

constexpr const char* kZshScript = R"(#compdef heddle
# Completions for heddle, from `heddle completion zsh`.
local curcontext=$curcontext context state state_descr line
local -A opt_args
local -a commands=({commands}
)
_arguments -C{common} '1:command:->command' '*::argument:->argument' && return
case $state in
  command) _describe command commands ;;
  argument)
    case $words[1] in
{cases}    esac
    ;;
esac
)";

std::string bash_case(const std::string& pattern, const CommandOutline& command,
                      std::vector<std::string> words) {
  std::vector<std::string> options;
  std::string values;
  for (const OptionOutline& option : command.options) {
    if (option.is_positional()) {
      std::ranges::copy(option.choices, std::back_inserter(words));
      continue;
    }
    std::ranges::copy(option.names, std::back_inserter(options));
    if (!option.value.empty()) {
      values += fmt::format("        {}) words='{}' ;;\n", absl::StrJoin(option.names, "|"),
                            absl::StrJoin(option.choices, " "));
    }
  }
  return fmt::format(
      "    {})\n      options='{}'\n      words='{}'\n      case $previous in\n{}      esac\n"
      "      ;;\n",
      pattern, absl::StrJoin(options, " "), absl::StrJoin(words, " "), values);
}

std::string bash_completion(const CommandOutline& program,
                            std::span<const CommandOutline> commands) {
  std::vector<std::string> names;
  std::string cases;
  for (const CommandOutline& command : commands) {
    std::ranges::copy(command.names, std::back_inserter(names));
    cases += bash_case(absl::StrJoin(command.names, "|"), command, {});
  }
  return fmt::format(kBashScript, fmt::arg("names", absl::StrJoin(names, "|")),
                     fmt::arg("cases", cases + bash_case("''", program, names)));
}

// For a part of a specification, between single quotes.
std::string zsh_text(const std::string& text) {
  return absl::StrReplaceAll(
      text, {{"'", R"('\'')"}, {"\\", "\\\\"}, {"[", "\\["}, {"]", "\\]"}, {":", "\\:"}});
}

std::string zsh_action(const OptionOutline& option) {
  if (!option.choices.empty()) {
    return fmt::format("({})", absl::StrJoin(option.choices, " "));
  }
  return option.value == "DIR" ? "_files -/" : "_default";
}

std::string zsh_specifications(const CommandOutline& command) {
  std::string text;
  for (const OptionOutline& option : command.options) {
    const std::string value =
        option.value.empty() ? ""
                             : fmt::format(":{}:{}", zsh_text(option.value), zsh_action(option));
    for (const std::string& name : option.names) {
      text += option.is_positional()
                  ? fmt::format(" \\\n        '{}'", value)
                  : fmt::format(" \\\n        '*{}[{}]{}'", name, zsh_text(option.summary), value);
    }
  }
  return text;
}

std::string zsh_completion(const CommandOutline& program,
                           std::span<const CommandOutline> commands) {
  std::string described;
  std::string cases;
  for (const CommandOutline& command : commands) {
    for (const std::string& name : command.names) {
      described += fmt::format("\n  '{}:{}'", name, zsh_text(command.summary));
    }
    cases += fmt::format("      {}) _arguments -S{} '*:argument:_default' ;;\n",
                         absl::StrJoin(command.names, "|"), zsh_specifications(command));
  }
  return fmt::format(kZshScript, fmt::arg("commands", described),
                     fmt::arg("common", zsh_specifications(program)), fmt::arg("cases", cases));
}

}  // namespace

Action completion_command(CLI::App& command) {
  const auto shell = std::make_shared<std::string>();
  command.add_option("SHELL", *shell, "The shell")
      ->required()
      ->check(CLI::IsMember({"bash", "zsh"}));
  return [shell, &command](const Invocation& /*invocation*/) {
    const std::vector<CommandOutline> outlines = outline_of(*command.get_parent());
    const auto script = *shell == "bash" ? bash_completion : zsh_completion;
    fmt::print("{}", script(outlines.front(), std::span(outlines).subspan(1)));
    return 0;
  };
}

}  // namespace heddle::cli
