#include "manager/label_settings.h"

#include "base/text.h"

namespace heddle::manager {
namespace {

bool read_is_distributed(config::Site& site) {
  const std::string type = to_lower(site.text(kLabelSourceKey, "centralized"));
  if (type != "centralized" && type != "distributed") {
    site.reject(kLabelSourceKey,
                fmt::format("\"{}\" is not supported; write centralized or distributed", type));
  }
  return type == "distributed";
}

hdfs::Url read_label_folder(config::Site& site, std::string_view account,
                            std::string_view default_fs) {
  const std::string written =
      site.text(kLabelFolderKey, fmt::format("file:///tmp/hadoop-yarn-{}/node-labels", account));
  const Result<hdfs::Url> url = hdfs::parse_url(written, default_fs);
  if (url && (url->scheme == "hdfs" || (url->scheme == "file" && url->authority.empty()))) {
    return *url;
  }
  site.reject(
      kLabelFolderKey,
      fmt::format("Heddle keeps labels in a local folder or on HDFS, and \"{}\" is neither; "
                  "name one like file:///var/lib/yarn/node-labels or hdfs:///yarn/labels",
                  url ? to_string(*url) : written));
  return {};
}

// As Hadoop's client chooses it.
std::string read_hdfs_user(const config::Site& site, std::string_view account) {
  const auto chosen = site.environment().find("HADOOP_USER_NAME");
  const bool is_chosen = chosen != site.environment().end() && !chosen->second.empty();
  return is_chosen ? chosen->second : std::string(account);
}

}  // namespace

LabelSettings read_label_settings(config::Site& site, std::string_view account) {
  if (!site.boolean(kLabelsEnabledKey, false)) {
    return {};
  }
  const hdfs::Settings file_systems = hdfs::read_settings(site);
  return {.is_enabled = true,
          .is_distributed = read_is_distributed(site),
          .folder = read_label_folder(site, account, file_systems.default_fs),
          .file_systems = file_systems,
          .user = read_hdfs_user(site, account)};
}

}  // namespace heddle::manager
