#include "store/zookeeper/replica.h"

#include <algorithm>
#include <utility>

namespace heddle::store {
namespace {

using FailureKind = ReadFailure::Kind;

// At most 32 MB are on their way, so that a renewal of the lease does not wait long behind them.
constexpr std::int64_t kPiecesAtOnce = 64;

template <class T, class E>
Result<T, ReadFailure> failing_as(FailureKind kind, Result<T, E> result) {
  if (!result) {
    return std::unexpected(ReadFailure{kind, std::move(result).error().message});
  }
  return *std::move(result);
}

Result<std::vector<std::optional<Znode>>, ReadFailure> read_znodes(
    Session& session, const std::vector<std::string>& paths) {
  return failing_as(FailureKind::kPassing, session.read(paths));
}

Result<std::pair<Head, std::int64_t>, ReadFailure> read_head(Session& session) {
  const Tree tree(session.settings());
  const auto znodes =
      HEDDLE_TRY(read_znodes(session, {tree.head, tree.term, tree.pulse, tree.log}));
  if (std::ranges::count(znodes, false, &std::optional<Znode>::has_value) > 0) {
    return std::unexpected(
        ReadFailure{FailureKind::kUnreadable, "one of head, term, pulse and log is missing"});
  }
  const Head head = HEDDLE_TRY(failing_as(FailureKind::kUnreadable, decode_head(znodes[0]->data)));
  return std::pair(head, znodes[0]->birth);
}

void apply_commit(Replica& replica, Batch batch, std::int64_t end) {
  replica.index.add(batch, end);
  replica.head.end = end;
  for (auto& [key, record] : batch) {
    if (record) {
      replica.records[key] = *std::move(record);
    } else {
      replica.records.erase(key);
    }
  }
}

}  // namespace

Result<void, ReadFailure> read_commits(Session& session, std::int64_t first, std::int64_t end,
                                       const std::function<void(Batch, std::int64_t end)>& take) {
  const Tree tree(session.settings());
  CommitDecoder decoder;
  for (std::int64_t number = first; number < end;) {
    std::vector<std::string> paths;
    while (number + std::ssize(paths) < end && std::ssize(paths) < kPiecesAtOnce) {
      paths.push_back(tree.piece(number + std::ssize(paths)));
    }
    for (const std::optional<Znode>& piece : HEDDLE_TRY(read_znodes(session, paths))) {
      if (!piece) {
        return std::unexpected(
            ReadFailure{FailureKind::kMissingPiece, fmt::format("log/{} is missing", number)});
      }
      auto batch =
          HEDDLE_TRY(failing_as(FailureKind::kUnreadable, decoder.add(number, piece->data)));
      ++number;
      if (batch) {
        take(*std::move(batch), number);
      }
    }
  }
  if (!decoder.is_between_commits()) {
    return std::unexpected(ReadFailure{FailureKind::kUnreadable, "the log ends within a commit"});
  }
  return {};
}

Result<void, ReadFailure> Replica::catch_up(Session& session) {
  while (true) {
    const auto [latest, born] = HEDDLE_TRY(read_head(session));
    // Removals that it has not seen may have been cleaned away.
    if (born != birth || head.end < latest.first || head.end > latest.end) {
      *this = {.head = {latest.first, latest.first}, .birth = born};
    }
    auto read =
        read_commits(session, head.end, latest.end, std::bind_front(apply_commit, std::ref(*this)));
    if (read) {
      head = latest;
      index.forget_before(head.first);
      return {};
    }
    if (read.error().kind != FailureKind::kMissingPiece) {
      return read;
    }
    // No fault, if the leader has cleaned it away meanwhile.
    if (HEDDLE_TRY(read_head(session)).first.first <= head.end) {
      return std::unexpected(ReadFailure{FailureKind::kUnreadable, read.error().message});
    }
  }
}

}  // namespace heddle::store
