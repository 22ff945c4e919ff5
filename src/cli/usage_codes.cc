#include "cli/usage_codes.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <map>

#include "cli/command.h"

namespace heddle::cli {
namespace {

// As Hadoop 3.5.0 exits. A 1 is mostly an exception that nothing catches.
struct UsageCodes {
  int unknown_option = kYarnFailure;
  int no_action = kYarnFailure;
  int not_a_number = kYarnFailure;
  int other = kYarnFailure;
  int help = 0;
  bool ignores_words = false;
};

const UsageCodes* codes_of(std::string_view name) {
  static const std::map<std::string_view, UsageCodes> codes{
      {"application", {.unknown_option = 1, .no_action = 0, .not_a_number = 1}},
      {"applicationattempt", {.unknown_option = 1, .no_action = 0}},
      {"container", {.unknown_option = 1, .no_action = 0}},
      {"node", {.unknown_option = 1, .no_action = 0, .ignores_words = true}},
      {"cluster", {.unknown_option = 1, .no_action = 0, .ignores_words = true}},
      {"queue", {.unknown_option = 1}},
      {"schedulerconf", {.unknown_option = 1}},
      {"logs", {.not_a_number = 1}},
      {"rmadmin", {}},
      {"daemonlog", {.help = kYarnFailure}},
      {"top", {.unknown_option = 1, .not_a_number = 1, .other = 1}},
  };
  const auto found = codes.find(name);
  return found == codes.end() ? nullptr : &found->second;
}

template <class Kind>
bool is_kind(const CLI::ParseError& error) {
  return dynamic_cast<const Kind*>(&error) != nullptr;
}

bool has_unknown_option(const CLI::App& command) {
  return std::ranges::any_of(command.remaining(true),
                             [](const std::string& word) { return word.starts_with('-'); });
}

bool lacks_action(const CLI::App& command) {
  return std::ranges::any_of(command.get_subcommands({}), [](const CLI::App* group) {
    return group->get_require_option_min() > 0 && group->count_all() == 0;
  });
}

}  // namespace

bool is_yarns_command(std::string_view name) { return codes_of(name) != nullptr; }

bool has_only_idle_words(const CLI::App& command, const CLI::ParseError& error) {
  const UsageCodes* codes = codes_of(command.get_name());
  return codes != nullptr && codes->ignores_words && is_kind<CLI::ExtrasError>(error) &&
         !has_unknown_option(command) && command.get_parent()->remaining().empty();
}

int usage_code(const CLI::App& command, const CLI::ParseError& error) {
  const UsageCodes* codes = codes_of(command.get_name());
  if (is_kind<CLI::Success>(error)) {
    return codes != nullptr ? codes->help : 0;
  }
  if (codes == nullptr) {
    return kUsageFailure;
  }
  if (has_unknown_option(command)) {
    return codes->unknown_option;
  }
  if (is_kind<CLI::ConversionError>(error)) {
    return codes->not_a_number;
  }
  const bool is_about_presence =
      is_kind<CLI::RequiredError>(error) || is_kind<CLI::RequiresError>(error);
  const bool has_no_words = codes->ignores_words || command.remaining(true).empty();
  return is_about_presence && lacks_action(command) && has_no_words ? codes->no_action
                                                                    : codes->other;
}

}  // namespace heddle::cli
