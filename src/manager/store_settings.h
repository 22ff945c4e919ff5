#pragma once

#include <filesystem>
#include <string_view>

#include "config/site.h"
#include "manager/pair/settings.h"

namespace heddle::manager {

inline constexpr std::string_view kStoreFolderKey = "heddle.manager.store-dir";
inline constexpr std::string_view kQueueStoreKey = "yarn.scheduler.configuration.store.class";

struct StoreSettings {
  std::filesystem::path folder;
  std::optional<PairSettings> pair;  // with it, the store is in ZooKeeper and has no folder
  bool recovers = true;
  bool takes_queue_edits = true;
};

// Bad values become problems of `site`.
StoreSettings read_store_settings(config::Site& site);

}  // namespace heddle::manager
