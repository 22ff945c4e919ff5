#include "store/label_store.h"

#include "base/log.h"
#include "store/label_format.h"

namespace heddle::store {
namespace {

constexpr const char* kMirror = "nodelabel.mirror";
constexpr const char* kOldMirror = "nodelabel.mirror.old";  // while Hadoop replaces the mirror
constexpr const char* kDraft = "nodelabel.mirror.writing";
constexpr const char* kEditLog = "nodelabel.editlog";
constexpr const char* kTornLog = "nodelabel.editlog.torn";

}  // namespace

Result<LabelStore> LabelStore::open(std::unique_ptr<LabelFolder> folder) {
  LabelStore store(std::move(folder));
  HEDDLE_TRY(store.load());

  // In this order, a crash between two steps loses nothing.
  HEDDLE_TRY(store.replace(kMirror, encode_mirror(store.labels_)));
  HEDDLE_TRY(store.replace(kEditLog, ""));
  HEDDLE_TRY(store.folder_->remove(kOldMirror));
  return store;
}

Result<LabelMap> LabelStore::read(std::unique_ptr<LabelFolder> folder) {
  LabelStore store(std::move(folder));
  HEDDLE_TRY(store.load());
  return std::move(store.labels_);
}

Result<> LabelStore::save(LabelMap labels) {
  HEDDLE_TRY(folder_->write(kDraft, encode_mirror(labels)));
  if (Result<> renamed = folder_->rename(kDraft, kMirror); !renamed) {
    // Perhaps only the last sync or the answer failed. The change must not return after a restart.
    if (!replace(kMirror, encode_mirror(labels_))) {
      return fail("{}. If the manager restarts before the next change, it may find this one made",
                  renamed.error().message);
    }
    return renamed;
  }
  labels_ = std::move(labels);
  return {};
}

Result<> LabelStore::load() {
  for (const char* name : {kMirror, kOldMirror}) {
    if (const std::optional<std::string> bytes = HEDDLE_TRY(folder_->read(name))) {
      Result<LabelMap> mirrored = decode_mirror(*bytes);
      if (!mirrored) {
        return damage(name, mirrored.error());
      }
      labels_ = *std::move(mirrored);
      break;
    }
  }
  return load_log();
}

Result<> LabelStore::load_log() {
  const std::string bytes = HEDDLE_TRY(folder_->read(kEditLog)).value_or("");
  const Result<std::size_t> torn = replay_log(bytes, labels_);
  if (!torn) {
    return damage(kEditLog, torn.error());
  }
  if (const Result<> sense = check_sense(labels_); !sense) {
    return damage(bytes.empty() ? kMirror : "", sense.error());
  }
  if (*torn > 0) {
    HEDDLE_TRY(replace(kTornLog, bytes));
    log::warn("{}: the last {} bytes are not a whole change, and are left out; {} is a copy",
              folder_->path_of(kEditLog), *torn, kTornLog);
  }
  return {};
}

Result<> LabelStore::replace(const char* name, std::string_view bytes) {
  HEDDLE_TRY(folder_->write(kDraft, bytes));
  return folder_->rename(kDraft, name);
}

std::unexpected<Error> LabelStore::damage(const char* name, const Error& error) const {
  return fail("{} is damaged: {}. Restore it, or move the folder away to start with no labels",
              folder_->path_of(name), error.message);
}

}  // namespace heddle::store
