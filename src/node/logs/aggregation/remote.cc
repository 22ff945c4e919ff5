#include "node/logs/aggregation/remote.h"

#include <algorithm>

#include "base/text.h"
#include "config/site.h"

namespace heddle::node {
namespace {

constexpr std::string_view kTFileController =
    "org.apache.hadoop.yarn.logaggregation.filecontroller.tfile.LogAggregationTFileController";
constexpr int kLogBuckets = 10'000;

std::string read_tfile_name(config::Site& site) {
  for (std::string& name : site.list(kLogFormatsKey)) {
    if (site.text(fmt::format("yarn.log-aggregation.file-controller.{}.class", name)) ==
        kTFileController) {
      return std::move(name);
    }
  }
  return "TFile";
}

}  // namespace

std::string RemoteLogs::folder_of(const std::string& user, const ApplicationId& id) const {
  return hdfs::join(root.path, fmt::format("{}/bucket-{}/{:04}/{}", user, suffix,
                                           id.number % kLogBuckets, to_string(id)));
}

std::string RemoteLogs::older_folder_of(const std::string& user, const ApplicationId& id) const {
  return hdfs::join(root.path, fmt::format("{}/{}/{}", user, suffix, to_string(id)));
}

RemoteLogs read_remote_logs(config::Site& site) {
  constexpr std::string_view kRootKey = "yarn.nodemanager.remote-app-log-dir";
  RemoteLogs remote{.file_systems = hdfs::read_settings(site), .format = read_tfile_name(site)};
  remote.other_formats = site.list(kLogFormatsKey);
  std::erase(remote.other_formats, remote.format);
  const std::string own_key =
      fmt::format("yarn.log-aggregation.{}.remote-app-log-dir", remote.format);
  remote.root_key = site.text(own_key) ? own_key : kRootKey;
  if (auto root = hdfs::parse_url(site.text(remote.root_key, "/tmp/logs"),
                                  remote.file_systems.default_fs)) {
    remote.root = *std::move(root);
  } else {
    site.reject(remote.root_key, root.error().message);
  }
  const std::string usual_suffix = site.text(fmt::format("{}-suffix", kRootKey), "logs");
  remote.suffix =
      site.text(own_key + "-suffix").value_or(usual_suffix + '-' + to_lower(remote.format));
  return remote;
}

std::string file_name_of(const NodeId& node) {
  std::string name = to_string(node);
  std::ranges::replace(name, ':', '_');
  return name;
}

bool is_file_of(std::string_view name, const NodeId& node) {
  const std::string stem = file_name_of(node);
  return name == stem || (name.starts_with(stem + '_') && !name.ends_with(kUploadSuffix));
}

}  // namespace heddle::node
