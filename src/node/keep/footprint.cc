#include "node/keep/footprint.h"

#include <fcntl.h>

#include <algorithm>

namespace heddle::node {
namespace {

// Each level holds a descriptor.
constexpr int kDeepest = 200;

// So that empty files, too, run into the budget.
constexpr std::int64_t kLeastEntryBytes = 4096;

struct Tally {
  Footprint footprint;
  std::int64_t bytes_left = 0;

  Result<> add(const Folder& folder, int depth = 0) {
    if (depth > kDeepest) {
      return fail("its folders are nested more than {} deep", kDeepest);
    }
    for (const std::string& name : HEDDLE_TRY(folder.list())) {
      if (bytes_left < 0) {
        break;
      }
      const struct stat entry = HEDDLE_TRY(folder.status(name));
      const std::int64_t bytes =
          std::max<std::int64_t>(entry.st_blocks * S_BLKSIZE, kLeastEntryBytes);
      footprint.own[entry.st_dev] += bytes;
      bytes_left -= bytes;
      if (!S_ISDIR(entry.st_mode)) {
        continue;
      }
      // A folder that is closed to its owner could hide any amount.
      if (constexpr mode_t kLook = S_IRUSR | S_IXUSR; (entry.st_mode & kLook) != kLook) {
        fchmodat(folder.fd(), name.c_str(), entry.st_mode | kLook, AT_SYMLINK_NOFOLLOW);
      }
      HEDDLE_TRY(add(HEDDLE_TRY(folder.enter(name)), depth + 1));
    }
    return {};
  }
};

}  // namespace

std::int64_t Footprint::bytes() const {
  std::int64_t sum = 0;
  for (const auto& [device, bytes] : own) {
    sum += bytes;
  }
  for (const auto& [path, share] : resources) {
    sum += share.bytes;
  }
  return sum;
}

bool Footprint::touches(dev_t device) const {
  const auto is_there = [device](const auto& entry) { return entry.second.device == device; };
  return own.contains(device) || std::ranges::any_of(resources, is_there);
}

Result<Footprint> measure(const Disks& disks, const LogFiles& logs, const ContainerId& id,
                          const Tenant& tenant, const std::vector<Stored>& resources,
                          std::int64_t most_bytes) {
  Tally tally{.bytes_left = most_bytes};
  for (const Stored& stored : resources) {
    if (struct stat entry{}; lstat(stored.path.c_str(), &entry) == 0) {
      tally.footprint.resources[stored.path] = {entry.st_dev, stored.bytes};
    }
  }
  const std::vector<Folder> log_folders = HEDDLE_TRY(logs.folders(id));
  const Folder application = HEDDLE_TRY(disks.application(tenant.disk_of(id), tenant));
  const ActingAs user(tenant.identity);
  HEDDLE_TRY(tally.add(HEDDLE_TRY(application.enter(to_string(id)))));
  for (const Folder& folder : log_folders) {
    HEDDLE_TRY(tally.add(folder));
  }
  return tally.footprint;
}

}  // namespace heddle::node
