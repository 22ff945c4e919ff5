#include "node/storage/leftovers.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>

#include <algorithm>
#include <tuple>

#include "base/clock.h"
#include "base/log.h"
#include "node/launch/run.h"
#include "node/supervisor/contract.h"

namespace heddle::node {
namespace {

Result<UniqueFd> lock_folder(const Folder& own) {
  UniqueFd held(fcntl(own.fd(), F_DUPFD_CLOEXEC, 0));
  if (held && flock(held.get(), LOCK_EX | LOCK_NB) == 0) {
    return held;
  }
  if (errno == EWOULDBLOCK) {
    return fail("another node is using {}; give each its own yarn.nodemanager.local-dirs",
                own.path().parent_path().string());
  }
  return fail_errno("cannot lock " + own.path().string());
}

Result<> stop_supervisors(const Folder& own, const Spared& spared, Duration patience) {
  std::vector<Child> stopped;
  for (const std::string& name : HEDDLE_TRY(own.list())) {
    if (!name.ends_with(kRecordSuffix) || spared.contains(own.path() / name) ||
        call_off_run(own, name)) {
      continue;
    }
    if (std::optional<Child> holder = holder_of_record(own, name)) {
      log::info("Ending {}, which an earlier run left", name.substr(0, name.find('.')));
      holder->signal(supervisor::kStopSignal);
      stopped.push_back(*std::move(holder));
    }
  }
  const Instant deadline = steady_now() + patience;
  for (const Child& child : stopped) {
    pollfd event{.fd = child.exited().get(), .events = POLLIN};
    const Duration left = std::max(deadline - steady_now(), Duration(0));
    if (poll(&event, 1, static_cast<int>(left.count())) == 0) {
      log::warn("The supervisor with process id {} has not ended yet", child.pid());
    }
  }
  return {};
}

// Java's node gives a folder such a suffix while it removes it.
bool is_a_nodes(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find("_DEL_"));
  return stem == kUserCache || stem == kFileCache || (stem == kOwnFolder && stem != name);
}

// Where leftovers go. Renaming is quick however much there is, so the node can start at once.
class Heap {
 public:
  Heap(Folder folder, const Spared& spared) : folder_(std::move(folder)), spared_(spared) {}

  // Takes the entry, or those parts of it that are not spared.
  Result<> take(const Folder& from, const std::string& name) {
    const Path path = from.path() / name;
    if (spared_.contains(path) || path == folder_.path()) {
      return {};
    }
    if (leads_to_spared(path) && S_ISDIR(HEDDLE_TRY(from.status(name)).st_mode)) {
      const Folder inner = HEDDLE_TRY(from.enter(name));
      for (const std::string& entry : HEDDLE_TRY(inner.list())) {
        warn_if_failed(take(inner, entry));
      }
      return {};
    }
    const std::string place = std::to_string(++count_);
    HEDDLE_TRY(from.move(name, folder_, place));
    // Root empties a folder as its owner, and Java's account may not empty those of its users.
    if (is_a_nodes(name)) {
      std::ignore =
          fchownat(folder_.fd(), place.c_str(), geteuid(), getegid(), AT_SYMLINK_NOFOLLOW);
    }
    return {};
  }

 private:
  [[nodiscard]] bool leads_to_spared(const Path& path) const {
    const auto next = spared_.upper_bound(path);
    return next != spared_.end() && std::ranges::mismatch(path, *next).in1 == path.end();
  }

  Folder folder_;
  const Spared& spared_;
  std::size_t count_ = 0;
};

Result<> set_aside(const Disks& disks, std::size_t disk, const Spared& spared, Executor& deleter) {
  const Folder root = HEDDLE_TRY(Folder::establish(disks.local()[disk]));
  Folder own = HEDDLE_TRY(disks.own(disk));
  std::string heap_name = fmt::format("leftovers_{}_{}", epoch_ms(wall_now()), getpid());
  Heap heap(HEDDLE_TRY(own.make(heap_name, 0700)), spared);
  for (const std::string& name : HEDDLE_TRY(root.list())) {
    if (is_a_nodes(name)) {
      HEDDLE_TRY(heap.take(root, name));
    }
  }
  for (const std::string& name : HEDDLE_TRY(own.list())) {
    HEDDLE_TRY(heap.take(own, name));
  }
  deleter.post([own = std::move(own), heap_name = std::move(heap_name)] {
    warn_if_failed(own.remove(heap_name));
  });
  return {};
}

}  // namespace

Result<> check_not_in_use(const Disks& disks) {
  for (std::size_t disk = 0; disk < disks.local().size(); ++disk) {
    if (const Result<Folder> own = disks.own(disk)) {
      HEDDLE_TRY(lock_folder(*own));
    }
  }
  return {};
}

Result<UniqueFd> take_over(const Disks& disks, std::size_t disk, const Spared& spared,
                           Duration patience, Executor& deleter) {
  const Folder own = HEDDLE_TRY(disks.own(disk));
  UniqueFd lock = HEDDLE_TRY(lock_folder(own));
  HEDDLE_TRY(stop_supervisors(own, spared, patience));
  HEDDLE_TRY(set_aside(disks, disk, spared, deleter));
  return lock;
}

}  // namespace heddle::node
