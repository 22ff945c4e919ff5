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

std::filesystem::path read_label_folder(config::Site& site, std::string_view account) {
  const std::string written =
      site.text(kLabelFolderKey, fmt::format("file:///tmp/hadoop-yarn-{}/node-labels", account));
  std::string_view path = written;
  if (to_lower(written).starts_with("file:")) {
    path.remove_prefix(to_lower(written).starts_with("file://") ? 7 : 5);
  } else if (path.starts_with('/')) {
    // Hadoop looks for it on the default file system, where the site's labels may be.
    const std::string shared = site.text("fs.defaultFS", site.text("fs.default.name", "file:"));
    if (!to_lower(shared).starts_with("file:")) {
      site.reject(kLabelFolderKey,
                  fmt::format("{0} means a folder of {1}, and Heddle keeps labels only in a local "
                              "folder; copy the files there, and write file://{0}",
                              written, shared));
    }
  }
  if (!path.starts_with('/')) {
    site.reject(kLabelFolderKey,
                fmt::format("Heddle keeps labels only in a local folder, which \"{}\" is not; copy "
                            "the files to one, and name it like file:///var/lib/yarn/node-labels",
                            written));
  }
  return path;
}

}  // namespace

LabelSettings read_label_settings(config::Site& site, std::string_view account) {
  if (!site.boolean(kLabelsEnabledKey, false)) {
    return {};
  }
  return {.is_enabled = true,
          .is_distributed = read_is_distributed(site),
          .folder = read_label_folder(site, account)};
}

}  // namespace heddle::manager
