#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

#include "base/result.h"
#include "base/unique_fd.h"
#include "node/system/folder.h"

namespace heddle::node {

struct ChildExit {
  int code = 0;    // as a shell gives it
  int signal = 0;  // that killed it, if any
};

// One of the node's own programs, running. It starts as the leader of a session, with every signal
// blocked, an empty environment, and none of our descriptors but the two it is given.
class Child {
 public:
  static Result<Child> start(const std::vector<std::string>& command, const Folder& directory,
                             const UniqueFd& output, const UniqueFd& errors);

  // Its id stays its own until reap().
  [[nodiscard]] pid_t pid() const { return pid_; }

  // Readable once it has exited.
  [[nodiscard]] const UniqueFd& exited() const { return exited_; }

  void signal(int signal, int value = 0) const;

  // Both wait for the exit.
  [[nodiscard]] ChildExit peek() const;
  ChildExit reap();

 private:
  Child(pid_t pid, UniqueFd exited) : pid_(pid), exited_(std::move(exited)) {}

  pid_t pid_;
  UniqueFd exited_;
};

// Readable once the process has exited; none if it has gone already.
UniqueFd watch_process(pid_t pid);

}  // namespace heddle::node
