#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <string>
#include <utility>

#include "base/result.h"
#include "base/unique_fd.h"

namespace heddle::cli {

// It is often in /tmp, so a link, or a file of another ordinary account, is refused.
class PidFile {
 public:
  PidFile(std::filesystem::path path, std::string daemon)
      : path_(std::move(path)), daemon_(std::move(daemon)) {}

  // Empty if there is no file, and zero if it holds no pid.
  [[nodiscard]] Result<std::optional<pid_t>> read() const;

  // Whether that process is this daemon, Heddle's or Hadoop's. Pids are used again.
  [[nodiscard]] bool is_daemon(pid_t pid) const;

  // Fails if the daemon runs. Otherwise it keeps other starts out until write() or let_go().
  Result<> claim();
  Result<> write(pid_t pid);
  void let_go() { claimed_.reset(); }

  void remove() const;

 private:
  [[nodiscard]] Result<UniqueFd> open(int flags) const;

  std::filesystem::path path_;
  std::string daemon_;
  UniqueFd claimed_;
};

}  // namespace heddle::cli
