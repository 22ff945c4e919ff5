#include "node/keep/own_files.h"

#include <algorithm>
#include <array>
#include <climits>
#include <optional>

#include "node/launch/launcher.h"

namespace heddle::node {
namespace {

constexpr int kMostLinks = 40;  // as in the kernel

// What is left of `path` after `folder`, if it starts so.
std::optional<Path> path_below(const Path& folder, const Path& path) {
  auto [unmatched, rest] = std::ranges::mismatch(folder, path);
  if (unmatched != folder.end()) {
    return std::nullopt;
  }
  Path below;
  for (; rest != path.end(); ++rest) {
    if (!rest->empty()) {
      below /= *rest;
    }
  }
  return below;
}

Result<std::string> target_of(const Folder& folder, const std::string& name) {
  std::array<char, PATH_MAX> target{};
  const ssize_t size = readlinkat(folder.fd(), name.c_str(), target.data(), target.size());
  if (size < 0) {
    return fail_errno("cannot read the link " + (folder.path() / name).string());
  }
  return std::string(target.data(), size);
}

FileFacts::Kind kind_of(mode_t mode) {
  using enum FileFacts::Kind;
  switch (mode & S_IFMT) {
    case S_IFREG: return kFile;
    case S_IFDIR: return kFolder;
    case S_IFLNK: return kLink;
    default: return kOther;
  }
}

Result<FileFacts> facts_of(const Folder& folder, const std::string& name) {
  const struct stat entry = HEDDLE_TRY(folder.status(name));
  return FileFacts{.name = name,
                   .kind = kind_of(entry.st_mode),
                   .permissions = entry.st_mode & ALLPERMS,
                   .bytes = entry.st_size,
                   .modified = Timestamp(std::chrono::seconds(entry.st_mtime)),
                   .target = S_ISLNK(entry.st_mode) ? HEDDLE_TRY(target_of(folder, name)) : ""};
}

}  // namespace

// The daemon goes first, since the folders on the way let others pass but not look.
Result<Folder> OwnFiles::open_root(const Path& root) const {
  for (const Path& local : disks_.local()) {
    if (const std::optional<Path> way = path_below(local, root)) {
      return Folder::descend(local, *way);
    }
  }
  return fail("{} is in no local directory", root.string());
}

Result<OwnFiles::Place> OwnFiles::resolve(Path path) const {
  for (int links = 0; links <= kMostLinks; ++links) {
    // Each link can add as much again.
    if (path.native().size() >= PATH_MAX) {
      return fail("that leads to a path that is too long");
    }
    path = path.lexically_normal();
    const auto root = std::ranges::find_if(
        roots_, [&path](const Path& folder) { return path_below(folder, path).has_value(); });
    if (root == roots_.end()) {
      return fail("that leads to {}, which is not among the job's own files", path.string());
    }
    Folder folder = HEDDLE_TRY(open_root(*root));
    const ActingAs user(owner_);
    bool is_link = false;
    const Path way = path_below(*root, path).value();
    for (auto next = way.begin(); next != way.end();) {
      const Path& part = *next++;
      const FileFacts facts = HEDDLE_TRY(facts_of(folder, part));
      if (facts.kind == FileFacts::Kind::kLink) {
        path = folder.path() / facts.target / path_below(folder.path() / part, path).value();
        is_link = true;
        break;
      }
      if (facts.kind != FileFacts::Kind::kFolder && next == way.end()) {
        return Place{std::move(folder), part};
      }
      folder = HEDDLE_TRY(folder.enter(part));
    }
    if (!is_link) {
      return Place{std::move(folder), ""};
    }
  }
  return fail("that leads through more than {} links", kMostLinks);
}

Result<FileListing> OwnFiles::list(const Path& path) const {
  const Place place = HEDDLE_TRY(resolve(path));
  const ActingAs user(owner_);
  if (!place.name.empty()) {
    return FileListing{.self = HEDDLE_TRY(facts_of(place.folder, place.name))};
  }
  std::vector<std::string> names = HEDDLE_TRY(place.folder.list());
  std::ranges::sort(names);
  FileListing listing{.self = {.kind = FileFacts::Kind::kFolder}};
  for (const std::string& name : names) {
    if (listing.entries.size() == kMostEntries) {
      ++listing.left_out;
    } else if (Result<FileFacts> facts = facts_of(place.folder, name)) {
      listing.entries.push_back(*std::move(facts));
    }
  }
  return listing;
}

Result<UniqueFd> OwnFiles::open(const Path& path) const {
  const Place place = HEDDLE_TRY(resolve(path));
  if (place.name.empty()) {
    return fail("{} is a folder", place.folder.path().string());
  }
  if (place.name == kCredentialsName) {
    return fail("a container's credentials are not handed out");
  }
  const ActingAs user(owner_);
  return place.folder.open_file(place.name);
}

}  // namespace heddle::node
