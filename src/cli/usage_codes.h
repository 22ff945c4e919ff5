#pragma once

#include <string_view>

namespace CLI {
class App;
class ParseError;
}  // namespace CLI

// The exit codes for wrong usage. Each of yarn's commands has its own, and scripts know them.
namespace heddle::cli {

// For the commands that only Heddle has.
inline constexpr int kUsageFailure = 2;

[[nodiscard]] bool is_yarns_command(std::string_view name);

// Whether the error is only about words that the command, like yarn's, passes over.
[[nodiscard]] bool has_only_idle_words(const CLI::App& command, const CLI::ParseError& error);

// For a request for help too.
[[nodiscard]] int usage_code(const CLI::App& command, const CLI::ParseError& error);

}  // namespace heddle::cli
