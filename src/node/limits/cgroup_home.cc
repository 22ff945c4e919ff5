#include "node/limits/cgroup_home.h"

#include <algorithm>
#include <fstream>
#include <string_view>

#include "base/text.h"
#include "node/limits/kernel_files.h"

namespace heddle::node {
namespace {

// What version 2 has in place of a list of controllers.
constexpr std::string_view kUnified;

constexpr const char* kDaemonLeaf = "heddle-daemon";

struct Mount {
  Path top;
  Path own;  // this process's group
};

bool lists(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

std::optional<Path> own_group(const Path& root, std::string_view controller) {
  for (const auto& [controllers, group] : read_memberships(root)) {
    if (controllers == controller || lists(split_list(controllers), controller)) {
      // A daemon may be started in the leaf that an earlier one made.
      return group.filename() == kDaemonLeaf ? group.parent_path() : group;
    }
  }
  return std::nullopt;
}

// A line has the group that is mounted and its mount point as its fourth and fifth words, and ends
// with the type, the source and the options.
std::optional<Mount> find_mount(const Path& root, std::string_view controller) {
  const std::optional<Path> group = own_group(root, controller);
  std::ifstream mounts(root / "proc/self/mountinfo");
  for (std::string line; group && std::getline(mounts, line);) {
    const std::vector<std::string> words = split_list(line, ' ');
    if (words.size() < 10) {
      continue;
    }
    const std::string& type = words[words.size() - 3];
    const bool fits = controller == kUnified
                          ? type == "cgroup2"
                          : type == "cgroup" && lists(split_list(words.back()), controller);
    const Path within = group->lexically_relative(words[3]);
    if (fits && !within.empty() && *within.begin() != "..") {
      const Path top = root / Path(words[4]).relative_path();
      return Mount{top, within == "." ? top : top / within};
    }
  }
  return std::nullopt;
}

Result<Cgroup> find_parent(const std::optional<Path>& hierarchy, const Path& root) {
  const auto place = [&hierarchy](const Mount& mount) {
    return hierarchy ? mount.top / hierarchy->relative_path() : mount.own;
  };
  const std::optional<Mount> memory = find_mount(root, "memory");
  const std::optional<Mount> cpu = find_mount(root, "cpu");
  if (memory && cpu) {
    return Cgroup::of_version_1(place(*memory), place(*cpu));
  }
  if (const std::optional<Mount> unified = find_mount(root, kUnified)) {
    const Path& offering = hierarchy ? unified->top : unified->own;
    const std::vector<std::string> offered = read_words(offering / "cgroup.controllers");
    if (lists(offered, "memory") && lists(offered, "cpu")) {
      return Cgroup::of_version_2(place(*unified));
    }
  }
  return fail("the memory and cpu controllers are not both at hand");
}

}  // namespace

Result<Cgroup> make_cgroup_home(const std::string& name, const std::optional<Path>& hierarchy,
                                const Path& root) {
  const Cgroup parent = HEDDLE_TRY(find_parent(hierarchy, root));
  HEDDLE_TRY(parent.make());
  // Version 2 lets a group have either processes or bounded children.
  if (parent.version() == 2 && parent.holds_only_this_process()) {
    HEDDLE_TRY(parent.below(kDaemonLeaf).make());
    HEDDLE_TRY(parent.below(kDaemonLeaf).enter());
  }
  HEDDLE_TRY(parent.delegate());
  Cgroup home = parent.below(name);
  HEDDLE_TRY(home.make());
  HEDDLE_TRY(home.delegate());
  return home;
}

}  // namespace heddle::node
