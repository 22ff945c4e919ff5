#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "node/storage/disks.h"

namespace heddle::node {

struct FileFacts {
  enum class Kind { kFile, kFolder, kLink, kOther };

  std::string name;
  Kind kind = Kind::kOther;
  mode_t permissions = 0;
  std::int64_t bytes = 0;
  Timestamp modified;
  std::string target;  // of a link
};

struct FileListing {
  FileFacts self;
  std::vector<FileFacts> entries;  // of a folder, by name
  std::size_t left_out = 0;
};

// Reads a job's files with its account's rights. Links are followed here and not by the kernel, and
// only while they stay below one of `roots`: nothing outside is so much as looked at. Paths are
// absolute. It blocks.
class OwnFiles {
 public:
  static constexpr std::size_t kMostEntries = 100'000;

  // Each root is a folder inside a local directory.
  OwnFiles(const Disks& disks, Identity owner, std::vector<Path> roots)
      : disks_(disks), owner_(std::move(owner)), roots_(std::move(roots)) {}

  [[nodiscard]] Result<FileListing> list(const Path& path) const;

  // Only a regular file, and never a container's credentials.
  [[nodiscard]] Result<UniqueFd> open(const Path& path) const;

 private:
  // An entry that is no link, or the folder itself if there is no name.
  struct Place {
    Folder folder;
    std::string name;
  };

  [[nodiscard]] Result<Place> resolve(Path path) const;
  [[nodiscard]] Result<Folder> open_root(const Path& root) const;

  const Disks& disks_;
  Identity owner_;
  std::vector<Path> roots_;
};

}  // namespace heddle::node
