#pragma once

#include <cstdint>
#include <string>

#include "base/result.h"
#include "base/unique_fd.h"
#include "node/localization/resource.h"
#include "node/storage/disks.h"
#include "node/system/child.h"

namespace heddle::node {

struct DownloadLimits {
  std::int64_t most_bytes = std::int64_t{100} << 30;
  std::int64_t most_entries = 1'000'000;
  bool allow_outside_links = false;
};

// One copy of a resource. Its number names its folder, and is not used twice.
struct Copy {
  std::uint64_t number = 0;
  Resource resource;
  Tenant tenant;  // who asked first
};

struct Download {
  Child localizer;
  UniqueFd report;  // what it prints
};

struct Stored {
  Path path;
  std::int64_t bytes = 0;
};

// The disk's side of the caches. A copy is made in nmPrivate, where no user can reach it, and moves
// into its cache only when it is whole. Any thread may call these methods, and they block.
class Downloader {
 public:
  Downloader(const Disks& disks, Path localizer, DownloadLimits limits)
      : disks_(disks), localizer_(std::move(localizer)), limits_(limits) {}

  [[nodiscard]] Result<Download> start(const Copy& copy) const;

  // Waits for the localizer to exit.
  [[nodiscard]] Result<Stored> finish(const Copy& copy, Download download) const;

  [[nodiscard]] Result<> remove(const Copy& copy) const;

 private:
  [[nodiscard]] Result<Folder> cache_of(const Copy& copy) const;
  [[nodiscard]] Result<Download> spawn(const Copy& copy, const Folder& own) const;
  [[nodiscard]] Result<Stored> store(const Copy& copy, const Folder& own, std::int64_t bytes) const;

  const Disks& disks_;
  Path localizer_;
  DownloadLimits limits_;
};

}  // namespace heddle::node
