#pragma once

#include <string>
#include <string_view>

#include "config/site.h"
#include "hdfs/settings.h"
#include "hdfs/url.h"

namespace heddle::manager {

inline constexpr std::string_view kLabelsEnabledKey = "yarn.node-labels.enabled";
inline constexpr std::string_view kLabelSourceKey = "yarn.node-labels.configuration-type";
inline constexpr std::string_view kLabelFolderKey = "yarn.node-labels.fs-store.root-dir";

struct LabelSettings {
  bool is_enabled = false;
  bool is_distributed = false;  // nodes name their own labels, and administrators cannot
  hdfs::Url folder;             // file: or hdfs:
  hdfs::Settings file_systems;
  std::string user;  // the name that HDFS is given
};

// `account` is the manager's. Bad values become problems of `site`.
LabelSettings read_label_settings(config::Site& site, std::string_view account);

}  // namespace heddle::manager
