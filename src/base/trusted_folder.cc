#include "base/trusted_folder.h"

#include <fcntl.h>
#include <sys/stat.h>

namespace heddle {
namespace {

Result<> establish_part(const std::filesystem::path& path) {
  struct stat entry{};
  if (lstat(path.c_str(), &entry) != 0 && mkdir(path.c_str(), 0755) == 0) {
    chmod(path.c_str(), 0755);
  }
  const int cause = errno;
  if (lstat(path.c_str(), &entry) != 0) {
    return fail_errno("cannot make " + path.string(), cause);
  }
  if (is_stranger(entry.st_uid)) {
    return fail("{} belongs to uid {}, which could replace our files; choose another folder",
                path.string(), entry.st_uid);
  }
  if (S_ISLNK(entry.st_mode)) {
    std::error_code error;
    const std::filesystem::path target = std::filesystem::canonical(path, error);
    if (error) {
      return fail_errno("cannot follow " + path.string(), error.value());
    }
    HEDDLE_TRY(open_trusted_folder(target));
  }
  return {};
}

}  // namespace

bool is_stranger(uid_t uid) { return uid >= kFirstOrdinaryUid && uid != geteuid(); }

Result<UniqueFd> open_trusted_folder(const std::filesystem::path& path) {
  std::filesystem::path so_far;
  for (const std::filesystem::path& part : path) {
    so_far /= part;
    HEDDLE_TRY(establish_part(so_far));
  }
  UniqueFd fd(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!fd) {
    return fail_errno("cannot open " + path.string());
  }
  return fd;
}

}  // namespace heddle
