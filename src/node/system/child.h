#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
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

// Names one process for as long as the machine runs, though its id may be given to another.
struct ProcessMark {
  pid_t pid = 0;
  std::uint64_t started = 0;

  static ProcessMark of(pid_t pid);  // with no id, if there is no such process

  bool operator==(const ProcessMark&) const = default;
};

// One of the node's own programs, running. It starts as the leader of a session, with every signal
// blocked, an empty environment, and none of our descriptors but the two it is given.
class Child {
 public:
  static Result<Child> start(const std::vector<std::string>& command, const Folder& directory,
                             const UniqueFd& output, const UniqueFd& errors);

  // One that an earlier daemon started, unless it has gone. It can be neither peeked at nor reaped.
  static std::optional<Child> adopt(const ProcessMark& mark);
  [[nodiscard]] bool is_adopted() const { return is_adopted_; }

  // Unless it is adopted, its id stays its own until reap().
  [[nodiscard]] pid_t pid() const { return mark_.pid; }
  [[nodiscard]] const ProcessMark& mark() const { return mark_; }

  // Readable once it has exited.
  [[nodiscard]] const UniqueFd& exited() const { return exited_; }

  void signal(int signal, int value = 0) const;

  // Both wait for the exit.
  [[nodiscard]] ChildExit peek() const;
  ChildExit reap();

 private:
  explicit Child(ProcessMark mark);

  ProcessMark mark_;
  UniqueFd exited_;
  bool is_adopted_ = false;
};

}  // namespace heddle::node
