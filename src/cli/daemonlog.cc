#include <CLI/CLI.hpp>

#include <memory>

#include "base/text.h"
#include "cli/command.h"
#include "cli/manager_client.h"
#include "cli/terminal.h"
#include "config/values.h"
#include "web/url.h"

namespace heddle::cli {
namespace {

// The daemon's page marks the lines that are meant for a terminal.
void print_marked_lines(const std::string& page) {
  for (const std::string& line : split_list(page, '\n')) {
    if (!line.starts_with("<!-- OUTPUT -->")) {
      continue;
    }
    std::string text;
    for (bool is_in_tag = false; const char letter : line) {
      is_in_tag = is_in_tag || letter == '<';
      text.append(is_in_tag ? 0 : 1, letter);
      is_in_tag = is_in_tag && letter != '>';
    }
    fmt::print("{}\n", printable(text));
  }
}

// The words are the daemon's address, the logger, and perhaps a level.
Result<int> call_log_level(const Invocation& invocation, const std::vector<std::string>& words) {
  const std::string address = to_string(HEDDLE_TRY(config::parse_address(words[0], 80)));
  const HttpClient daemon("the daemon", address, HEDDLE_TRY(ManagerClient::of(invocation)).user());
  std::string target = "/logLevel?log=" + web::percent_encode(words[1]);
  if (words.size() > 2) {
    target += "&level=" + web::percent_encode(words[2]);
  }
  fmt::print("Connecting to http://{}{}\n", printable(words[0]), target);
  print_marked_lines(HEDDLE_TRY(daemon.get(target)));
  return 0;
}

}  // namespace

Action daemonlog_command(CLI::App& command) {
  const auto words = std::make_shared<std::vector<std::string>>();
  command.footer(
      "The loggers are root and heddle.scheduler, also under Hadoop's names:\n"
      "  heddle daemonlog -setlevel manager:8088 heddle.scheduler DEBUG");
  auto* what = command.add_option_group("Actions")->require_option(1);
  what->add_option("--getlevel", *words, "Print a logger's level")
      ->type_name("HOST:PORT LOGGER")
      ->expected(2);
  what->add_option("--setlevel", *words, "Set it, until the daemon stops")
      ->type_name("HOST:PORT LOGGER LEVEL")
      ->expected(3);
  command.add_option("--protocol", "Only http is spoken")->check(CLI::IsMember({"http"}));
  return [words](const Invocation& invocation) { return call_log_level(invocation, *words); };
}

}  // namespace heddle::cli
