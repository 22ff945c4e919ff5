#include "manager/store_settings.h"

#include <sys/stat.h>
#include <unistd.h>

#include <optional>
#include <string>

#include "base/text.h"
#include "config/queue_keys.h"
#include "config/xml_events.h"

namespace heddle::manager {
namespace {

constexpr std::string_view kRecoveryKey = "yarn.resourcemanager.recovery.enabled";
constexpr std::string_view kStateStoreKey = "yarn.resourcemanager.store.class";
constexpr std::string_view kLevelDbKey = "yarn.resourcemanager.leveldb-state-store.path";
constexpr std::string_view kFileSystemKey = "yarn.resourcemanager.fs.state-store.uri";

constexpr const char* kSystemFolder = "/var/lib/heddle";

// Ours alone, beside whatever a Java manager has left there.
constexpr const char* kOwnFolder = "heddle-state";

std::optional<std::filesystem::path> read_local_folder(config::Site& site, std::string_view key) {
  const std::optional<std::string> written = site.text(key);
  if (!written) {
    return std::nullopt;
  }
  const Result<std::filesystem::path> folder = config::local_file(*written, "");
  if (folder && folder->is_absolute()) {
    return folder->lexically_normal();
  }
  const std::string cause = fmt::format("\"{}\" is not the full path of a local folder", *written);
  if (key == kStoreFolderKey) {
    site.reject(key, cause);
  } else {
    site.warn(key, fmt::format("{}, so the manager's store is not there; see {}", cause,
                               kStoreFolderKey));
  }
  return std::nullopt;
}

// It depends on no variable, so that a manager finds its state however it was started.
std::filesystem::path usual_folder(config::Site& site) {
  struct stat facts{};
  if (::geteuid() == 0 || (::stat(kSystemFolder, &facts) == 0 && facts.st_uid == ::geteuid())) {
    return kSystemFolder;
  }
  std::filesystem::path folder = site.text(kStoreFolderKey, "${user.home}/.local/state/heddle");
  if (!folder.is_absolute()) {
    site.reject(kStoreFolderKey, "this account has no home, so name a folder for the store");
  }
  return folder;
}

std::filesystem::path read_store_folder(config::Site& site, const std::string& store_class) {
  const bool prefers_files = store_class == "filesystemrmstatestore";
  for (const std::string_view key : {kStoreFolderKey, prefers_files ? kFileSystemKey : kLevelDbKey,
                                     prefers_files ? kLevelDbKey : kFileSystemKey}) {
    if (const auto folder = read_local_folder(site, key)) {
      return *folder;
    }
  }
  if (const auto scratch = read_local_folder(site, "hadoop.tmp.dir")) {
    return *scratch / "yarn/system/rmstore";
  }
  return usual_folder(site);
}

bool class_recovers(config::Site& site, const std::string& store_class) {
  if (store_class == "nullrmstatestore" || store_class == "memoryrmstatestore") {
    return false;
  }
  if (store_class == "zkrmstatestore") {
    site.warn(kStateStoreKey, "one manager keeps its state in a local folder, not in ZooKeeper");
  } else if (store_class != "filesystemrmstatestore" && store_class != "leveldbrmstatestore") {
    site.reject(kStateStoreKey, "this is none of Hadoop's own stores; leave the key out");
  }
  return true;
}

bool read_takes_edits(config::Site& site) {
  const std::string kind = to_lower(site.text(kQueueStoreKey, "memory"));
  if (kind == "leveldb" || kind == "zk" || kind == "fs") {
    site.warn(kQueueStoreKey,
              "what a Java manager has stored is not read: the queues are those of "
              "capacity-scheduler.xml, with the edits that were made through Heddle");
  } else if (kind != "memory" && kind != "file") {
    site.reject(kQueueStoreKey, fmt::format("\"{}\" is not file, memory, leveldb, zk or fs", kind));
  }
  return kind != "file";
}

void warn_of_other_stores(config::Site& site) {
  constexpr const char* kCause = "a pair always recovers, from its state in ZooKeeper";
  if (config::plain_class_name(site.text(kStateStoreKey, "ZKRMStateStore")) != "zkrmstatestore") {
    site.warn(kStateStoreKey, kCause);
  }
  if (!site.boolean(kRecoveryKey, true)) {
    site.warn(kRecoveryKey, kCause);
  }
}

}  // namespace

StoreSettings read_store_settings(config::Site& site) {
  if (std::optional<PairSettings> pair = read_pair_settings(site)) {
    warn_of_other_stores(site);
    return {.pair = std::move(pair), .takes_queue_edits = read_takes_edits(site)};
  }
  const std::string store_class =
      config::plain_class_name(site.text(kStateStoreKey, "FileSystemRMStateStore"));
  const bool is_enabled = site.boolean(kRecoveryKey, true);
  return {.folder = read_store_folder(site, store_class) / kOwnFolder,
          .recovers = is_enabled && class_recovers(site, store_class),
          .takes_queue_edits = read_takes_edits(site)};
}

}  // namespace heddle::manager
