#include <CLI/CLI.hpp>
#include <unistd.h>

#include <memory>

#include "base/text.h"
#include "check/examine.h"
#include "cli/check_text.h"
#include "cli/command.h"
#include "cli/invoked_site.h"
#include "cli/terminal.h"
#include "manager/manager.h"
#include "node/node.h"

namespace heddle::cli {
namespace {

struct CheckOptions {
  std::string folder;
  std::string daemon;
  std::vector<std::string> nodes;
  std::vector<std::string> sizes;
  bool as_json = false;
};

// "gpu:4" is for that label, and "4" for the default partition.
std::pair<std::string, std::string> label_and_value(std::string_view word) {
  const std::size_t colon = word.find(':');
  const std::string_view label = colon == std::string_view::npos ? "" : word.substr(0, colon);
  return {std::string(trim(label)), std::string(trim(word.substr(colon + 1)))};
}

Result<check::GivenSizes> given_sizes(const CheckOptions& options) {
  check::GivenSizes sizes;
  for (const std::string& word : options.nodes) {
    const auto [label, count] = label_and_value(word);
    sizes[label].nodes = parse_number<std::int64_t>(count);
    if (!sizes[label].nodes) {
      return fail("--nodes takes a count, as in 40 or gpu:4, and not \"{}\"", word);
    }
  }
  for (const std::string& word : options.sizes) {
    const auto [label, amounts] = label_and_value(word);
    std::string& all = sizes[label].amounts;
    all += (all.empty() ? "" : ",") + amounts;
  }
  return sizes;
}

Result<int> run_check(const CheckOptions& options, const Invocation& invocation) {
  const check::GivenSizes sizes = HEDDLE_TRY(given_sizes(options));
  auto site =
      config::Site::load(options.folder.empty() ? invocation.config_folder : options.folder);
  apply_settings(invocation, site);
  HEDDLE_TRY(require_site_files(site));
  check::Readers readers;
  if (options.daemon != "node") {
    readers[config::Daemon::kManager] = manager::Manager::vet;
  }
  if (options.daemon != "manager") {
    readers[config::Daemon::kNode] = node::Node::vet;
  }
  const check::Report report = HEDDLE_TRY(check::examine(std::move(site), readers, sizes));
  HEDDLE_TRY(
      write_all(STDOUT_FILENO, options.as_json ? to_json(report) + '\n' : check_text(report)));
  return report.errors.empty() ? 0 : 1;
}

}  // namespace

Action check_command(CLI::App& command) {
  const auto options = std::make_shared<CheckOptions>();
  command.add_option("DIR", options->folder, "The folder to check [default: --config]")
      ->type_name("");
  command.add_option("--nodes", options->nodes, "How many nodes a partition has [default: 10]")
      ->type_name("[LABEL:]COUNT")
      ->allow_extra_args(false);
  command.add_option("--size", options->sizes, "A partition's size: memory-mb=512g,vcores=128")
      ->type_name("[LABEL:]AMOUNTS")
      ->allow_extra_args(false);
  command.add_option("--for", options->daemon, "Only what this daemon reads [default: both]")
      ->check(CLI::IsMember({"manager", "node"}));
  command.add_flag("--json", options->as_json, "Print JSON");
  return [options](const Invocation& invocation) { return run_check(*options, invocation); };
}

}  // namespace heddle::cli
