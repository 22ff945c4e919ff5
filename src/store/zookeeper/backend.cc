#include "store/zookeeper/backend.h"

#include <algorithm>
#include <thread>
#include <utility>

#include "base/clock.h"
#include "base/text.h"

namespace heddle::store {
namespace {

using WriteFailure = ZooKeeperFailure::Kind;

// The log may have twice the bytes of the current records, and this much more.
constexpr std::size_t kSpareBytes = std::size_t{1} << 20;

// It may have this many pieces, and 32 more for each full piece of current records.
constexpr std::size_t kSparePieces = 1000;
constexpr std::size_t kPiecesPerFullOne = 32;

constexpr std::size_t kPiecesPerSweep = 100;
constexpr Duration kPauseAfterNoAnswer{20};

class ZooKeeperBackend final : public Backend {
 public:
  ZooKeeperBackend(Fence fence, Replica replica)
      : fence_(std::move(fence)),
        session_(*fence_.session),
        tree_(session_.settings()),
        records_(std::move(replica.records)),
        index_(std::move(replica.index)),
        head_(replica.head) {}

  // Earlier leaders may have left part of a commit, or pieces that were cleaned and not removed.
  ZooKeeperResult<> sweep() {
    std::vector<std::string> strays;
    for (const std::string& name : HEDDLE_TRY(session_.children(tree_.log))) {
      const auto number = parse_number<std::int64_t>(name);
      if (number && (*number < head_.first || *number >= head_.end)) {
        strays.push_back(tree_.piece(*number));
      }
    }
    return remove(strays);
  }

  // A znode inherits no rights, so an access list that has changed is given to each.
  ZooKeeperResult<> protect() {
    Head head = head_;
    head.acl_sum = sum_of_acl(session_.settings());
    if (head == head_) {
      return {};
    }
    for (const std::string& path : {tree_.root, tree_.term, tree_.pulse, tree_.head, tree_.log,
                                    session_.settings().election_path}) {
      HEDDLE_TRY(session_.protect(path));
    }
    for (std::int64_t number = head.first; number < head.end; ++number) {
      HEDDLE_TRY(session_.protect(tree_.piece(number)));
    }
    HEDDLE_TRY(write({{Step::Kind::kSet, tree_.head, encode_head(head)}}));
    head_ = head;
    return {};
  }

  Result<Records> load() override { return std::move(records_); }

  Verdict commit(const Batch& batch) override {
    const std::size_t before = index_.log_bytes();
    if (const ZooKeeperResult<> appended = append(batch, head_.first); !appended) {
      // Pieces that the head does not include count for nothing, but are in the way of the next.
      const bool can_go_on = appended.error().kind == WriteFailure::kRefused && sweep();
      return {can_go_on ? Verdict::Kind::kRefused : Verdict::Kind::kUnknown,
              appended.error().message};
    }
    if (const Result<> cleaned = clean(index_.log_bytes() - before); !cleaned) {
      return {Verdict::Kind::kUnknown, cleaned.error().message};
    }
    return {};
  }

  Result<> check_room() override { return {}; }

  [[nodiscard]] std::string place() const override { return session_.settings().place(); }

 private:
  // Sends it again until there is an answer, so that the loss of one server ends no term. Nobody
  // else can write behind the fence: if its work is found done then, an earlier try did it.
  ZooKeeperResult<> write(std::vector<Step> steps) {
    const WriteFailure if_done =
        steps.front().kind == Step::Kind::kRemove ? WriteFailure::kNoNode : WriteFailure::kExists;
    steps.insert(steps.begin(), fence_.check);
    const Instant deadline = steady_now() + session_.timeout();
    for (bool is_repeat = false; fence_.lease->holds(); is_repeat = true) {
      ZooKeeperResult<> written = session_.transact(steps);
      if (written || (is_repeat && written.error().kind == if_done)) {
        return {};
      }
      if (written.error().kind == WriteFailure::kBadVersion) {
        return std::unexpected(
            ZooKeeperFailure{WriteFailure::kBadVersion, "another manager has taken over"});
      }
      if (written.error().kind != WriteFailure::kNoAnswer || steady_now() > deadline) {
        // A refusal of the repeat says nothing of the first try.
        written.error().kind = is_repeat ? WriteFailure::kNoAnswer : written.error().kind;
        return written;
      }
      std::this_thread::sleep_for(kPauseAfterNoAnswer);
    }
    return std::unexpected(ZooKeeperFailure{WriteFailure::kSessionOver, "its lease has lapsed"});
  }

  // The log begins at `first` afterwards.
  ZooKeeperResult<> append(const Batch& batch, std::int64_t first) {
    std::vector<std::string> pieces =
        encode_commit(batch, head_.end, session_.settings().piece_bytes);
    const Head head{first, head_.end + std::ssize(pieces), head_.acl_sum};
    std::int64_t number = head_.end;
    for (std::string& piece : pieces) {
      std::vector<Step> steps;
      steps.push_back({Step::Kind::kCreate, tree_.piece(number), std::move(piece)});
      if (++number == head.end) {
        steps.push_back({Step::Kind::kSet, tree_.head, encode_head(head)});
      }
      HEDDLE_TRY(write(std::move(steps)));
    }
    head_ = head;
    index_.add(batch, head.end);
    index_.forget_before(head.first);
    return {};
  }

  ZooKeeperResult<> remove(const std::vector<std::string>& paths) {
    std::vector<Step> steps;
    for (const std::string& path : paths) {
      steps.push_back({Step::Kind::kRemove, path});
      if (steps.size() == kPiecesPerSweep || &path == &paths.back()) {
        HEDDLE_TRY(write(std::exchange(steps, {})));
      }
    }
    return {};
  }

  [[nodiscard]] bool is_wasteful() const {
    const std::size_t current = index_.current_bytes();
    const std::size_t most_pieces =
        kSparePieces + current * kPiecesPerFullOne / session_.settings().piece_bytes;
    return index_.log_bytes() > 2 * current + kSpareBytes ||
           std::cmp_greater(head_.end - head_.first, most_pieces);
  }

  // Each commit pays for some cleaning, in proportion to its size, so none waits for all of it.
  Result<> clean(std::size_t bytes_added) {
    for (std::size_t cleaned = 0; cleaned <= 2 * bytes_added && is_wasteful();) {
      std::int64_t end = head_.first;
      std::size_t bytes = 0;
      for (const LogIndex::Commit& commit : index_.commits()) {
        end = commit.end;
        bytes += commit.bytes;
        if (bytes >= session_.settings().piece_bytes ||
            std::cmp_greater_equal(end - head_.first, kPiecesPerSweep)) {
          break;
        }
      }
      HEDDLE_TRY(clean_up_to(end));
      cleaned += std::max<std::size_t>(bytes, 1);
    }
    return {};
  }

  // Writes what is still current in the oldest commits anew, and removes them.
  Result<> clean_up_to(std::int64_t end) {
    const std::int64_t first = head_.first;
    Batch current;
    const auto read = read_commits(session_, first, end, [&](Batch old, std::int64_t its_end) {
      std::erase_if(old, [&](const auto& one) { return !index_.is_current(one.first, its_end); });
      current.merge(old);
    });
    if (!read) {
      // The next commit tries again.
      return read.error().kind == ReadFailure::Kind::kPassing
                 ? Result<>()
                 : std::unexpected(Error(read.error()));
    }
    HEDDLE_TRY(append(current, end));
    std::vector<std::string> paths;
    for (std::int64_t number = first; number < end; ++number) {
      paths.push_back(tree_.piece(number));
    }
    HEDDLE_TRY(remove(paths));
    return {};
  }

  Fence fence_;
  Session& session_;
  Tree tree_;
  Records records_;  // until they are loaded
  LogIndex index_;
  Head head_;
};

}  // namespace

Result<std::unique_ptr<Backend>, ReadFailure> open_zookeeper(Fence fence, Replica replica) {
  // The seat was taken by a write, so this session's server has all that came before it.
  HEDDLE_TRY(replica.catch_up(*fence.session));
  auto backend = std::make_unique<ZooKeeperBackend>(std::move(fence), std::move(replica));
  ZooKeeperResult<> ready = backend->sweep();
  if (ready) {
    ready = backend->protect();
  }
  if (!ready) {
    return std::unexpected(ReadFailure{ReadFailure::Kind::kPassing, ready.error().message});
  }
  return backend;
}

}  // namespace heddle::store
