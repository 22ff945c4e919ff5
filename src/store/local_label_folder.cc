#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <cstdio>

#include "base/trusted_folder.h"
#include "base/unique_fd.h"
#include "base/write_fully.h"
#include "store/label_folder.h"

namespace heddle::store {
namespace {

bool is_open_to_strangers(const struct stat& entry) {
  return is_stranger(entry.st_uid) || (entry.st_mode & S_IWOTH) != 0;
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

class LocalLabelFolder : public LabelFolder {
 public:
  LocalLabelFolder(UniqueFd folder, std::filesystem::path path)
      : folder_(std::move(folder)), path_(std::move(path)) {}

  [[nodiscard]] std::string path_of(const char* name) const override { return path_ / name; }

  Result<std::optional<std::string>> read(const char* name) override {
    const UniqueFd file(
        openat(folder_.get(), name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (!file && errno == ENOENT) {
      return std::nullopt;
    }
    struct stat entry{};
    if (!file || fstat(file.get(), &entry) != 0) {
      return failure("open", name);
    }
    if (is_open_to_strangers(entry)) {
      return fail("another account may write to {}", path_of(name));
    }
    if (!S_ISREG(entry.st_mode) || entry.st_size > kMostFileBytes) {
      return fail("{} is not a plain file of at most 1 GiB", path_of(name));
    }
    std::string bytes(entry.st_size, '\0');
    if (::read(file.get(), bytes.data(), bytes.size()) != entry.st_size) {
      return failure("read", name);
    }
    return bytes;
  }

  Result<> write(const char* name, std::string_view bytes) override {
    HEDDLE_TRY(remove(name));
    const UniqueFd file(openat(folder_.get(), name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
    if (!file || !write_fully(file.get(), bytes)) {
      return failure("write", name);
    }
    // Root gives the files to the folder's owner, so that a manager of that account can take over.
    if (struct stat folder{}; geteuid() == 0 && fstat(folder_.get(), &folder) == 0) {
      std::ignore = fchown(file.get(), folder.st_uid, folder.st_gid);
    }
    return fsync(file.get()) == 0 ? Result<>() : failure("write", name);
  }

  Result<> rename(const char* from, const char* to) override {
    if (renameat(folder_.get(), from, folder_.get(), to) != 0 || fsync(folder_.get()) != 0) {
      return failure("write", to);
    }
    return {};
  }

  Result<> remove(const char* name) override {
    if (unlinkat(folder_.get(), name, 0) != 0 && errno != ENOENT) {
      return failure("remove", name);
    }
    return {};
  }

 private:
  [[nodiscard]] std::unexpected<Error> failure(std::string_view verb, const char* name) const {
    const int cause = errno;
    return fail_errno(fmt::format("cannot {} {}", verb, path_of(name)), cause);
  }

  UniqueFd folder_;
  std::filesystem::path path_;
};

}  // namespace

Result<std::unique_ptr<LabelFolder>> open_local_folder(const std::filesystem::path& path) {
  UniqueFd fd = HEDDLE_TRY(open_trusted_folder(path));
  if (struct stat entry{}; fstat(fd.get(), &entry) != 0 || is_open_to_strangers(entry)) {
    return fail("any account may write to {}, and so could change the labels", path.string());
  }
  // Some network file systems lock no folders, which is no reason to refuse them.
  if (flock(fd.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    return fail("another manager keeps its labels in {}", path.string());
  }
  sync_ancestors(path);
  return std::make_unique<LocalLabelFolder>(std::move(fd), path);
}

}  // namespace heddle::store
