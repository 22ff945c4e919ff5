#include "manager/allocation_watcher.h"

#include <sys/stat.h>

#include <array>
#include <chrono>
#include <condition_variable>
#include <utility>

#include "base/log.h"

namespace heddle::manager {
namespace {

constexpr std::chrono::seconds kWatchInterval{1};

// It differs after a write, a rename or a change of a link's target. All zero for a missing file.
using FileStamp = std::array<std::int64_t, 4>;

std::vector<FileStamp> stamps_of(const std::vector<std::filesystem::path>& files) {
  std::vector<FileStamp> stamps;
  for (const std::filesystem::path& file : files) {
    struct stat status{};
    stamps.push_back(::stat(file.c_str(), &status) != 0
                         ? FileStamp()
                         : FileStamp{static_cast<std::int64_t>(status.st_ino), status.st_size,
                                     status.st_ctim.tv_sec, status.st_ctim.tv_nsec});
  }
  return stamps;
}

class AllocationWatcher {
 public:
  explicit AllocationWatcher(Refresher& refresher) : refresher_(refresher) {}

  void look() {
    const std::vector<FileStamp> stamps = stamps_of(refresher_.allocation_files());
    // A file that is still changing may be half written.
    const bool is_steady = std::exchange(seen_, stamps) == stamps;
    if (!is_steady || (stamps == loaded_ && complaint_.empty())) {
      return;
    }
    // A refused file is tried again and again: a queue that was in its way may have emptied.
    const bool is_news = std::exchange(loaded_, stamps) != stamps;
    if (const Result<> reloaded = refresher_.reload_allocations(); reloaded) {
      complaint_.clear();
      log::info("The allocation file was reloaded");
    } else if (is_news || reloaded.error().message != complaint_) {
      complaint_ = reloaded.error().message;
      log::error("The allocation file was refused, and the old queues stay in force: {}",
                 complaint_);
    }
  }

 private:
  Refresher& refresher_;
  std::vector<FileStamp> seen_ = stamps_of(refresher_.allocation_files());
  std::vector<FileStamp> loaded_ = seen_;
  std::string complaint_;
};

}  // namespace

std::jthread watch_allocations(Refresher& refresher) {
  if (refresher.allocation_files().empty()) {
    return {};
  }
  return std::jthread(
      [watcher = AllocationWatcher(refresher)](const std::stop_token& stop) mutable {
        std::mutex mutex;
        std::condition_variable_any sleep;
        std::unique_lock lock(mutex);
        while (!sleep.wait_for(lock, stop, kWatchInterval, [&] { return stop.stop_requested(); })) {
          watcher.look();
        }
      });
}

}  // namespace heddle::manager
