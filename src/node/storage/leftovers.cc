#include "node/storage/leftovers.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>

#include <algorithm>
#include <tuple>

#include "base/clock.h"
#include "base/log.h"
#include "node/supervisor/contract.h"
#include "node/system/child.h"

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

// The supervisor that holds the record, or 0.
pid_t holder_of(const Folder& own, const std::string& record) {
  const Result<UniqueFd> file = own.open_file(record);
  struct flock wanted = {.l_type = F_WRLCK};
  const bool held = file && fcntl(file->get(), F_GETLK, &wanted) == 0 && wanted.l_type != F_UNLCK;
  return held ? wanted.l_pid : 0;
}

Result<> stop_supervisors(const Folder& own, std::vector<pid_t>& stopped) {
  for (const std::string& name : HEDDLE_TRY(own.list())) {
    if (const pid_t pid = name.ends_with(kRecordSuffix) ? holder_of(own, name) : 0; pid > 0) {
      log::info("Ending {}, which an earlier run left", Path(name).stem().string());
      kill(pid, supervisor::kStopSignal);
      stopped.push_back(pid);
    }
  }
  return {};
}

void wait_for_exit(pid_t pid, Instant deadline) {
  const UniqueFd exited = watch_process(pid);
  pollfd event{.fd = exited.get(), .events = POLLIN};
  const Duration left = std::max(deadline - steady_now(), Duration(0));
  if (exited && poll(&event, 1, static_cast<int>(left.count())) == 0) {
    log::warn("The supervisor with process id {} has not ended yet", pid);
  }
}

// Java's node gives a folder such a suffix while it removes it.
bool is_a_nodes(std::string_view name) {
  const std::string_view stem = name.substr(0, name.find("_DEL_"));
  return stem == kUserCache || stem == kFileCache || (stem == kOwnFolder && stem != name);
}

// Renaming is quick however much there is, so the node can start at once.
Result<> set_aside(const Disks& disks, std::size_t disk, Executor& deleter) {
  const Folder root = HEDDLE_TRY(Folder::establish(disks.local()[disk]));
  Folder own = HEDDLE_TRY(disks.own(disk));
  std::string heap_name = fmt::format("leftovers_{}_{}", epoch_ms(wall_now()), getpid());
  const Folder heap = HEDDLE_TRY(own.make(heap_name, 0700));
  for (const std::string& name : HEDDLE_TRY(root.list())) {
    if (is_a_nodes(name)) {
      HEDDLE_TRY(root.move(name, heap, name));
      // Root empties a folder as its owner, and Java's account may not empty those of its users.
      std::ignore = fchownat(heap.fd(), name.c_str(), geteuid(), getegid(), AT_SYMLINK_NOFOLLOW);
    }
  }
  for (const std::string& name : HEDDLE_TRY(own.list())) {
    if (name != heap_name) {
      HEDDLE_TRY(own.move(name, heap, name));
    }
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

Result<UniqueFd> take_over(const Disks& disks, std::size_t disk, Duration patience,
                           Executor& deleter) {
  const Folder own = HEDDLE_TRY(disks.own(disk));
  UniqueFd lock = HEDDLE_TRY(lock_folder(own));
  std::vector<pid_t> stopped;
  HEDDLE_TRY(stop_supervisors(own, stopped));
  const Instant deadline = steady_now() + patience;
  for (const pid_t pid : stopped) {
    wait_for_exit(pid, deadline);
  }
  HEDDLE_TRY(set_aside(disks, disk, deleter));
  return lock;
}

}  // namespace heddle::node
