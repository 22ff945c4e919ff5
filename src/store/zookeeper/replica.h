#pragma once

#include <cstdint>
#include <functional>

#include "store/zookeeper/log_index.h"
#include "store/zookeeper/tree.h"

namespace heddle::store {

struct ReadFailure {
  enum class Kind { kPassing, kMissingPiece, kUnreadable };

  Kind kind = Kind::kPassing;
  std::string message;

  operator Error() const { return {message}; }
};

// Hands over each commit in the pieces from `first` up to `end`, with its own end. Many pieces are
// asked for at once.
Result<void, ReadFailure> read_commits(Session& session, std::int64_t first, std::int64_t end,
                                       const std::function<void(Batch, std::int64_t end)>& take);

// A copy of the store, which follows the log. It is what makes a standby warm.
struct Replica {
  // Reads what has been committed since the last call. It fails with kUnreadable for damage or a
  // later format, and else with kPassing.
  Result<void, ReadFailure> catch_up(Session& session);

  Records records;
  LogIndex index;
  Head head;               // its `end` is as far as it has read
  std::int64_t birth = 0;  // of the store that it is a copy of
};

}  // namespace heddle::store
