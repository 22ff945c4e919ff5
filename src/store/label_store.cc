#include "store/label_store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdio>

#include "base/log.h"
#include "base/trusted_folder.h"
#include "store/label_format.h"

namespace heddle::store {
namespace {

constexpr const char* kMirror = "nodelabel.mirror";
constexpr const char* kOldMirror = "nodelabel.mirror.old";  // while Hadoop replaces the mirror
constexpr const char* kDraft = "nodelabel.mirror.writing";
constexpr const char* kEditLog = "nodelabel.editlog";
constexpr const char* kTornLog = "nodelabel.editlog.torn";

constexpr off_t kMaxStoreFileBytes = 1 << 30;

bool is_open_to_strangers(const struct stat& entry) {
  return is_stranger(entry.st_uid) || (entry.st_mode & S_IWOTH) != 0;
}

bool write_whole(const UniqueFd& file, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(file.get(), bytes.data(), bytes.size());
    if (written < 0) {
      return false;
    }
    bytes.remove_prefix(written);
  }
  return true;
}

// Makes folders that are new outlast a crash. One that we cannot open is not of our making.
void sync_ancestors(std::filesystem::path path) {
  while (path.has_relative_path()) {
    path = path.parent_path();
    if (const UniqueFd folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)); folder) {
      fsync(folder.get());
    }
  }
}

}  // namespace

Result<LabelStore> LabelStore::open(const std::filesystem::path& folder) {
  UniqueFd fd = HEDDLE_TRY(open_trusted_folder(folder));
  if (struct stat entry{}; fstat(fd.get(), &entry) != 0 || is_open_to_strangers(entry)) {
    return fail("any account may write to {}, and so could change the labels", folder.string());
  }
  // Some network file systems lock no folders, which is no reason to refuse them.
  if (flock(fd.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return fail("another manager keeps its labels in {}", folder.string());
  }
  LabelStore store(std::move(fd), folder);
  HEDDLE_TRY(store.load());

  // In this order, a crash between two steps loses nothing.
  HEDDLE_TRY(store.replace(kMirror, encode_mirror(store.labels_)));
  HEDDLE_TRY(store.replace(kEditLog, ""));
  HEDDLE_TRY(store.remove(kOldMirror));
  sync_ancestors(folder);
  return store;
}

Result<> LabelStore::save(LabelMap labels) {
  if (Result<> saved = replace(kMirror, encode_mirror(labels)); !saved) {
    // The new mirror is in place if only the last sync failed, and must not return after a restart.
    std::ignore = replace(kMirror, encode_mirror(labels_));
    return saved;
  }
  labels_ = std::move(labels);
  return {};
}

Result<> LabelStore::load() {
  for (const char* name : {kMirror, kOldMirror}) {
    if (const std::optional<std::string> bytes = HEDDLE_TRY(read(name))) {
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
  const std::string bytes = HEDDLE_TRY(read(kEditLog)).value_or("");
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
              (path_ / kEditLog).string(), *torn, kTornLog);
  }
  return {};
}

Result<std::optional<std::string>> LabelStore::read(const char* name) const {
  const UniqueFd file(openat(folder_.get(), name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  if (!file && errno == ENOENT) {
    return std::nullopt;
  }
  struct stat entry{};
  if (!file || fstat(file.get(), &entry) != 0) {
    return failure("open", name);
  }
  if (is_open_to_strangers(entry)) {
    return fail("another account may write to {}", (path_ / name).string());
  }
  if (!S_ISREG(entry.st_mode) || entry.st_size > kMaxStoreFileBytes) {
    return damage(name, {"it is not a plain file of at most 1 GiB"});
  }
  std::string bytes(entry.st_size, '\0');
  if (::read(file.get(), bytes.data(), bytes.size()) != entry.st_size) {
    return failure("read", name);
  }
  return bytes;
}

Result<> LabelStore::replace(const char* name, std::string_view bytes) const {
  HEDDLE_TRY(remove(kDraft));
  const UniqueFd file(openat(folder_.get(), kDraft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!file || !write_whole(file, bytes)) {
    return failure("write", kDraft);
  }
  // Root gives the files to the folder's owner, so that a manager of that account can take over.
  if (struct stat folder{}; geteuid() == 0 && fstat(folder_.get(), &folder) == 0) {
    std::ignore = fchown(file.get(), folder.st_uid, folder.st_gid);
  }
  if (fsync(file.get()) != 0 || renameat(folder_.get(), kDraft, folder_.get(), name) != 0 ||
      fsync(folder_.get()) != 0) {
    return failure("write", name);
  }
  return {};
}

Result<> LabelStore::remove(const char* name) const {
  if (unlinkat(folder_.get(), name, 0) != 0 && errno != ENOENT) {
    return failure("remove", name);
  }
  return {};
}

std::unexpected<Error> LabelStore::failure(std::string_view verb, const char* name) const {
  const int cause = errno;
  return fail_errno(fmt::format("cannot {} {}", verb, (path_ / name).string()), cause);
}

std::unexpected<Error> LabelStore::damage(const char* name, const Error& error) const {
  return fail("{} is damaged: {}. Restore it, or move the folder away to start with no labels",
              (path_ / name).string(), error.message);
}

}  // namespace heddle::store
