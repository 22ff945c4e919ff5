#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"
#include "base/unique_fd.h"
#include "node/system/identity.h"

namespace heddle::node {

using Path = std::filesystem::path;

// Whether every account may pass through each folder that leads to `path`.
[[nodiscard]] bool is_open_to_all(const Path& path);

// Up to `limit` bytes from `offset`; fewer only at the end of the file.
Result<std::string> read_at(const UniqueFd& file, std::int64_t offset, std::size_t limit);

// An open folder. Its methods take the name of one entry and never follow a link, so what a user
// renames or plants cannot lead them elsewhere. They use the calling thread's rights.
class Folder {
 public:
  // For a path that the site chose: see open_trusted_folder().
  static Result<Folder> establish(const Path& path);

  // Establishes `root`, and enters each part of `below` in turn.
  static Result<Folder> descend(const Path& root, const Path& below);

  [[nodiscard]] const Path& path() const { return path_; }
  [[nodiscard]] int fd() const { return fd_.get(); }

  [[nodiscard]] Result<Folder> enter(const std::string& name) const;

  // Enters the folder, after making it with exactly this mode if it is missing.
  [[nodiscard]] Result<Folder> make(const std::string& name, mode_t mode) const;

  // The same, for a folder that only `owner` may enter.
  [[nodiscard]] Result<Folder> make_for(const std::string& name, const Identity& owner) const;

  // These fail if the name is taken.
  [[nodiscard]] Result<UniqueFd> create(const std::string& name, mode_t mode) const;
  Result<> write(const std::string& name, std::string_view bytes, mode_t mode) const;
  Result<> link(const std::string& name, const Path& target) const;

  // Only a regular file is opened.
  [[nodiscard]] Result<UniqueFd> open_file(const std::string& name) const;

  [[nodiscard]] Result<struct stat> status(const std::string& name) const;
  [[nodiscard]] Result<std::vector<std::string>> list() const;

  Result<> move(const std::string& name, const Folder& to, const std::string& new_name) const;

  // Removes an entry and all below it, however deep and whatever its modes. Root empties another
  // account's folder as that account. A missing entry is no failure.
  Result<> remove(const std::string& name) const;

 private:
  Folder(UniqueFd fd, Path path) : fd_(std::move(fd)), path_(std::move(path)) {}

  [[nodiscard]] Result<UniqueFd> open(const std::string& name, int flags, mode_t mode = 0) const;
  [[nodiscard]] std::unexpected<Error> failure(std::string_view verb,
                                               const std::string& name) const;
  Result<> remove_within(const std::string& name, const Folder* top, int depth) const;
  Result<> empty(const std::string& name, const Folder* top, int depth) const;

  UniqueFd fd_;
  Path path_;
};

}  // namespace heddle::node
