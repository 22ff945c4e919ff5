#include "node/system/folder.h"

#include <dirent.h>
#include <fcntl.h>

#include <cstdio>
#include <memory>

#include "base/file_entry.h"
#include "base/trusted_folder.h"
#include "base/write_fully.h"

namespace heddle::node {
namespace {

// Removal holds a descriptor for each level. Deeper folders are first moved to the top.
constexpr int kDeepestRemoval = 32;

// A folder can fill while it is emptied: with lifted folders, or by a process that is just dying.
constexpr int kMostRemovalPasses = 10'000;

}  // namespace

bool is_open_to_all(const Path& path) {
  for (Path folder = path; folder.has_relative_path();) {
    folder = folder.parent_path();
    if (struct stat entry{}; stat(folder.c_str(), &entry) != 0 || (entry.st_mode & S_IXOTH) == 0) {
      return false;
    }
  }
  return true;
}

Result<std::string> read_at(const UniqueFd& file, std::int64_t offset, std::size_t limit) {
  struct stat entry{};
  if (fstat(file.get(), &entry) != 0) {
    return fail_errno("cannot read");
  }
  const std::size_t left = entry.st_size > offset ? entry.st_size - offset : 0;
  std::string bytes(std::min(left, limit), '\0');
  const ssize_t size = bytes.empty() ? 0 : pread(file.get(), bytes.data(), bytes.size(), offset);
  if (size < 0) {
    return fail_errno("cannot read");
  }
  bytes.resize(size);
  return bytes;
}

Result<Folder> Folder::establish(const Path& path) {
  return Folder(HEDDLE_TRY(open_trusted_folder(path)), path);
}

Result<Folder> Folder::descend(const Path& root, const Path& below) {
  Folder folder = HEDDLE_TRY(establish(root));
  for (const Path& part : below) {
    folder = HEDDLE_TRY(folder.enter(part));
  }
  return folder;
}

std::unexpected<Error> Folder::failure(std::string_view verb, const std::string& name) const {
  const int cause = errno;
  return fail_errno(fmt::format("cannot {} {}", verb, (path_ / name).string()), cause);
}

Result<UniqueFd> Folder::open(const std::string& name, int flags, mode_t mode) const {
  if (!is_plain_name(name)) {
    return fail("\"{}\" is not the name of an entry of {}", name, path_.string());
  }
  UniqueFd opened(openat(fd(), name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, mode));
  if (!opened) {
    return failure((flags & O_CREAT) != 0 ? "create" : "open", name);
  }
  return opened;
}

Result<Folder> Folder::enter(const std::string& name) const {
  return Folder(HEDDLE_TRY(open(name, O_RDONLY | O_DIRECTORY)), path_ / name);
}

Result<Folder> Folder::make(const std::string& name, mode_t mode) const {
  const bool is_new = is_plain_name(name) && mkdirat(fd(), name.c_str(), mode) == 0;
  if (!is_new && is_plain_name(name) && errno != EEXIST) {
    return failure("make", name);
  }
  Folder made = HEDDLE_TRY(enter(name));
  if (is_new && fchmod(made.fd(), mode) != 0) {
    return failure("set the mode of", name);
  }
  return made;
}

Result<Folder> Folder::make_for(const std::string& name, const Identity& owner) const {
  Folder made = HEDDLE_TRY(make(name, 0700));
  if (owner.uid != geteuid() && fchown(made.fd(), owner.uid, owner.gid) != 0) {
    return failure("hand over", name);
  }
  return made;
}

Result<UniqueFd> Folder::create(const std::string& name, mode_t mode) const {
  return open(name, O_WRONLY | O_CREAT | O_EXCL | O_APPEND, mode);
}

Result<> Folder::write(const std::string& name, std::string_view bytes, mode_t mode) const {
  const UniqueFd file = HEDDLE_TRY(create(name, mode));
  return write_fully(file.get(), bytes) ? Result<>() : failure("write", name);
}

Result<> Folder::link(const std::string& name, const Path& target) const {
  errno = EINVAL;
  if (!is_plain_name(name) || symlinkat(target.c_str(), fd(), name.c_str()) != 0) {
    return failure("make the link", name);
  }
  return {};
}

Result<UniqueFd> Folder::open_file(const std::string& name) const {
  // Opening a pipe would otherwise wait for a writer.
  UniqueFd file = HEDDLE_TRY(open(name, O_RDONLY | O_NONBLOCK | O_NOCTTY));
  if (struct stat entry{}; fstat(file.get(), &entry) != 0 || !S_ISREG(entry.st_mode)) {
    return fail("{} is not a regular file", (path_ / name).string());
  }
  return file;
}

Result<struct stat> Folder::status(const std::string& name) const {
  struct stat entry{};
  errno = EINVAL;
  if (!is_plain_name(name) || fstatat(fd(), name.c_str(), &entry, AT_SYMLINK_NOFOLLOW) != 0) {
    return failure("find", name);
  }
  return entry;
}

Result<std::vector<std::string>> Folder::list() const {
  UniqueFd again(openat(fd(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(again ? fdopendir(again.get()) : nullptr,
                                                   closedir);
  if (!stream) {
    return failure("list", "");
  }
  again.release();
  std::vector<std::string> names;
  while (true) {
    errno = 0;  // nothing else tells a failing disk from the end
    const dirent* entry = readdir(stream.get());
    if (entry == nullptr) {
      break;
    }
    if (is_plain_name(entry->d_name)) {
      names.emplace_back(entry->d_name);
    }
  }
  if (errno != 0) {
    return failure("list", "");
  }
  return names;
}

Result<> Folder::move(const std::string& name, const Folder& to,
                      const std::string& new_name) const {
  errno = EINVAL;
  if (!is_plain_name(name) || !is_plain_name(new_name) ||
      renameat(fd(), name.c_str(), to.fd(), new_name.c_str()) != 0) {
    return failure("move", name);
  }
  return {};
}

Result<> Folder::remove(const std::string& name) const {
  if (!is_plain_name(name)) {
    return fail("\"{}\" is not the name of an entry of {}", name, path_.string());
  }
  return remove_within(name, nullptr, 0);
}

Result<> Folder::remove_within(const std::string& name, const Folder* top, int depth) const {
  if (unlinkat(fd(), name.c_str(), 0) == 0 || errno == ENOENT) {
    return {};
  }
  if (errno != EISDIR) {
    return failure("remove", name);
  }
  for (int pass = 0; pass < kMostRemovalPasses; ++pass) {
    if (unlinkat(fd(), name.c_str(), AT_REMOVEDIR) == 0 || errno == ENOENT) {
      return {};
    }
    if (errno != ENOTEMPTY) {
      break;
    }
    // Another thread may have finished the same job meanwhile.
    if (Result<> emptied = empty(name, top, depth); !emptied && status(name)) {
      return emptied;
    }
  }
  return failure("remove", name);
}

Result<> Folder::empty(const std::string& name, const Folder* top, int depth) const {
  const struct stat entry = HEDDLE_TRY(status(name));
  // Its owner may have no right to pass through this folder.
  Result<Folder> entered = enter(name);
  const ActingAs owner({.uid = entry.st_uid, .gid = entry.st_gid});
  if ((entry.st_mode & S_IRWXU) != S_IRWXU) {
    fchmodat(fd(), name.c_str(), S_IRWXU, AT_SYMLINK_NOFOLLOW);
  }
  if (depth > kDeepestRemoval) {
    return move(name, *top, fmt::format(".lifted-{}", entry.st_ino));
  }
  const Folder folder = HEDDLE_TRY(entered ? std::move(entered) : enter(name));
  // Folders are lifted no higher than their owner may write.
  if (struct stat parent{}; fstat(fd(), &parent) != 0 || parent.st_uid != entry.st_uid || !top) {
    top = &folder;
    depth = 0;
  }
  // One entry that cannot go is no reason to keep the others.
  Result<> outcome;
  for (const std::string& child : HEDDLE_TRY(folder.list())) {
    if (Result<> removed = folder.remove_within(child, top, depth + 1); !removed) {
      outcome = std::move(removed);
    }
  }
  return outcome;
}

}  // namespace heddle::node
