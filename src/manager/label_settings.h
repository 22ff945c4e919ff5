#pragma once

#include <filesystem>
#include <string_view>

#include "config/site.h"

namespace heddle::manager {

inline constexpr std::string_view kLabelsEnabledKey = "yarn.node-labels.enabled";
inline constexpr std::string_view kLabelSourceKey = "yarn.node-labels.configuration-type";
inline constexpr std::string_view kLabelFolderKey = "yarn.node-labels.fs-store.root-dir";

struct LabelSettings {
  bool is_enabled = false;
  bool is_distributed = false;  // nodes name their own labels, and administrators cannot
  std::filesystem::path folder;
};

// `account` is the manager's. Bad values become problems of `site`.
LabelSettings read_label_settings(config::Site& site, std::string_view account);

}  // namespace heddle::manager
