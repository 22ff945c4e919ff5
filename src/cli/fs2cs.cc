#include <CLI/CLI.hpp>

#include <fstream>
#include <memory>

#include "cli/command.h"
#include "cli/invoked_site.h"
#include "cli/terminal.h"
#include "config/fair/conversion.h"
#include "config/fair/findings.h"
#include "config/fair/plan.h"
#include "config/queues.h"
#include "config/xml.h"
#include "config/xml_writer.h"

namespace heddle::cli {
namespace {

struct ConversionOptions {
  std::string site_file;
  std::string fair_file;
  std::string output_folder;
  bool prints = false;
  bool is_dry_run = false;
};

config::Site load_fair_site(const ConversionOptions& options, const Invocation& invocation) {
  const bool has_file = !options.site_file.empty();
  const std::filesystem::path file = has_file ? std::filesystem::absolute(options.site_file) : "";
  auto site = config::Site::load(has_file ? file.parent_path() : invocation.config_folder);
  if (has_file && file.filename() != "yarn-site.xml") {
    const config::XmlContent content = config::read_xml(file);
    for (const config::Problem& problem : content.problems) {
      site.reject(problem);
    }
    for (const config::Property& property : content.properties) {
      site.set(property.origin.key, property.value);
    }
  }
  apply_settings(invocation, site);
  if (!options.fair_file.empty()) {
    site.set(std::string(config::fair::kAllocationFileKey),
             std::filesystem::absolute(options.fair_file));
  }
  return site;
}

// Whether a manager would start with it, beside the site's resource types and container sizes.
Result<> verify_conversion(config::Site& site, config::Site::Pairs settings) {
  for (const char* prefix : {"yarn.resource-types", "yarn.scheduler.m"}) {
    for (const std::string& key : site.keys_under(prefix)) {
      settings.emplace_back(key, site.text(key, ""));
    }
  }
  auto converted = config::Site::of(settings);
  if (!config::read_queue_plan(converted)) {
    return fail("The converted file would be refused:\n{}", converted.verdict().error().message);
  }
  return {};
}

using NamedTexts = std::vector<std::pair<std::string, std::string>>;

// Above all it must not replace a site's whole yarn-site.xml with the few keys that change.
Result<> write_new_files(const std::filesystem::path& folder, const NamedTexts& files) {
  std::error_code error;
  for (const auto& [name, text] : files) {
    if (std::filesystem::exists(folder / name, error)) {
      return fail("{} exists already; name another folder", (folder / name).string());
    }
  }
  std::filesystem::create_directories(folder, error);
  for (const auto& [name, text] : files) {
    if (!(std::ofstream(folder / name, std::ios::binary) << text << std::flush)) {
      return fail_errno(fmt::format("Cannot write {}", (folder / name).string()));
    }
  }
  return {};
}

Result<int> run_conversion(const ConversionOptions& options, const Invocation& invocation) {
  if (options.output_folder.empty() && !options.prints && !options.is_dry_run) {
    return fail("Give one of --output-directory, --print and --dry-run");
  }
  config::Site site = load_fair_site(options, invocation);
  const QueuePlan plan = config::fair::read_plan(site);
  HEDDLE_TRY(site.verdict());
  for (const config::Problem& warning : site.warnings()) {
    say(to_string(warning));
  }
  const config::fair::Conversion conversion = config::fair::convert(plan);
  HEDDLE_TRY(verify_conversion(site, conversion.capacity_scheduler));

  const NamedTexts files{{"capacity-scheduler.xml", config::to_xml(conversion.capacity_scheduler)},
                         {"yarn-site.xml", config::to_xml(conversion.yarn_site)}};
  if (options.prints) {
    fmt::print("{}", files.front().second);
    for (const auto& [key, value] : conversion.yarn_site) {
      say(fmt::format("In yarn-site.xml, set {} to {}", key, value));
    }
  } else if (!options.is_dry_run) {
    HEDDLE_TRY(write_new_files(options.output_folder, files));
  }
  for (const config::fair::Finding& finding : config::fair::assess(site, plan)) {
    fmt::print(options.prints ? stderr : stdout, "{}\n", to_string(finding));
  }
  return 0;
}

}  // namespace

Action fs2cs_command(CLI::App& command) {
  const auto options = std::make_shared<ConversionOptions>();
  command
      .add_option("-y,--yarnsiteconfig", options->site_file,
                  "The site's yarn-site.xml [default: the one in --config]")
      ->check(CLI::ExistingFile);
  command
      .add_option("-f,--fsconfig", options->fair_file,
                  "The allocation file [default: the one that the site names]")
      ->check(CLI::ExistingFile);
  CLI::Option* output =
      command
          .add_option(
              "-o,--output-directory", options->output_folder,
              "Write capacity-scheduler.xml here, and the keys of yarn-site.xml that change")
          ->type_name("DIR");
  command.add_flag("-p,--print", options->prints, "Print capacity-scheduler.xml instead")
      ->excludes(output);
  command.add_flag("-d,--dry-run", options->is_dry_run, "Only list what becomes of each setting");
  return [options](const Invocation& invocation) { return run_conversion(*options, invocation); };
}

}  // namespace heddle::cli
