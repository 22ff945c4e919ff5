#include "cli/pid_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <fstream>

#include "base/text.h"
#include "base/trusted_folder.h"
#include "cli/terminal.h"

namespace heddle::cli {

Result<UniqueFd> PidFile::open(int flags) const {
  UniqueFd file(::open(path_.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0644));
  struct stat status{};
  if (!file || ::fstat(file.get(), &status) != 0) {
    return fail_errno("cannot open " + path_.string());
  }
  if (!S_ISREG(status.st_mode) || status.st_nlink > 1 || is_stranger(status.st_uid)) {
    return fail("{} is another account's, or is not a plain file", path_.string());
  }
  return file;
}

Result<std::optional<pid_t>> PidFile::read() const {
  if (std::error_code ignored; std::filesystem::symlink_status(path_, ignored).type() ==
                               std::filesystem::file_type::not_found) {
    return std::nullopt;
  }
  const UniqueFd file = HEDDLE_TRY(open(O_RDONLY));
  std::string text(32, '\0');
  text.resize(std::max<ssize_t>(::read(file.get(), text.data(), text.size()), 0));
  return parse_number<pid_t>(trim(text)).value_or(0);
}

bool PidFile::is_daemon(pid_t pid) const {
  if (pid <= 0 || pid == ::getpid()) {
    return false;
  }
  std::ifstream words(fmt::format("/proc/{}/cmdline", pid));
  bool is_named = false;
  bool is_detached = false;
  for (std::string word, previous; std::getline(words, word, '\0'); previous = word) {
    if (word == "-Dproc_" + daemon_) {
      return true;
    }
    is_named |= word == daemon_;
    is_detached |= (previous.ends_with("-daemon") && word == "start") || word == "--daemon=start";
  }
  return is_named && is_detached;
}

Result<> PidFile::claim() {
  HEDDLE_TRY(open_trusted_folder(path_.parent_path()));
  claimed_ = HEDDLE_TRY(open(O_WRONLY | O_CREAT));
  if (::flock(claimed_.get(), LOCK_EX | LOCK_NB) != 0) {
    return fail_errno(
        fmt::format("cannot lock {}; another start may be under way", path_.string()));
  }
  if (const pid_t pid = HEDDLE_TRY(read()).value_or(0); is_daemon(pid)) {
    return fail("{} is running as process {}, says {}. Stop it first.", daemon_, pid,
                path_.string());
  }
  return {};
}

Result<> PidFile::write(pid_t pid) {
  const UniqueFd file = std::move(claimed_);
  if (::ftruncate(file.get(), 0) != 0 || !write_all(file.get(), fmt::format("{}\n", pid))) {
    return fail_errno("cannot write " + path_.string());
  }
  return {};
}

void PidFile::remove() const { ::unlink(path_.c_str()); }

}  // namespace heddle::cli
