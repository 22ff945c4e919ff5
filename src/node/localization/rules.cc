#include "node/localization/rules.h"

namespace heddle::node {
namespace {

constexpr const char* kAuthoritiesKey = "heddle.node.localizer.ca-file";

std::string hadoop_folders(const config::Environment& daemon) {
  std::string folders;
  for (const auto& [name, below] :
       {std::pair("HADOOP_HOME", "/bin"), {"HADOOP_COMMON_HOME", "/bin"}, {"PATH", ""}}) {
    if (const auto found = daemon.find(name); found != daemon.end() && !found->second.empty()) {
      folders += fmt::format("{}{}:", found->second, below);
    }
  }
  return folders;
}

std::vector<std::string> hadoop_environment(const config::Site& site,
                                            const std::vector<std::string>& whitelist) {
  config::Environment passed;
  for (const std::string& name : whitelist) {
    if (const auto found = site.environment().find(name); found != site.environment().end()) {
      passed.insert(*found);
    }
  }
  if (site.folder()) {
    passed["HADOOP_CONF_DIR"] = *site.folder();
  }
  // The localizer sets these.
  passed.erase("HADOOP_USER_NAME");
  passed.erase("LC_ALL");
  std::vector<std::string> entries;
  for (const auto& [name, value] : passed) {
    entries.push_back(fmt::format("{}={}", name, value));
  }
  return entries;
}

std::string read_authorities_file(config::Site& site) {
  std::string file = site.text(kAuthoritiesKey, "");
  std::error_code ignored;
  if (!file.empty() &&
      !(file.starts_with('/') && std::filesystem::is_regular_file(file, ignored))) {
    site.reject(kAuthoritiesKey, fmt::format("\"{}\" is not the absolute path of a file", file));
  }
  return file;
}

}  // namespace

localizer::Rules read_download_rules(config::Site& site,
                                     const std::vector<std::string>& whitelist) {
  using config::kMegabyte;
  const localizer::Rules usual;
  return {
      .most_bytes = kMegabyte * site.size(localizer::kMostSizeKey, usual.most_bytes / kMegabyte,
                                          kMegabyte, {.most = std::int64_t{1} << 40}),
      .most_entries = site.integer(localizer::kMostEntriesKey, usual.most_entries, {.least = 1}),
      .allow_outside_links = site.boolean(localizer::kOutsideLinksKey, usual.allow_outside_links),
      .file_systems = hdfs::read_settings(site),
      .authorities_file = read_authorities_file(site),
      .hadoop_folders = hadoop_folders(site.environment()),
      .hadoop_environment = hadoop_environment(site, whitelist),
      .hadoop_stall_timeout = site.duration(localizer::kHadoopStallKey, usual.hadoop_stall_timeout,
                                            Duration(1), Duration(1)),
      .http_timeout =
          site.duration(localizer::kHttpTimeoutKey, usual.http_timeout, Duration(1), Duration(1))};
}

}  // namespace heddle::node
