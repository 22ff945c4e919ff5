#include "node/system/identity.h"

#include <grp.h>
#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "base/text.h"

namespace heddle::node {
namespace {

// An id that cannot be taken, with which setfsuid() and setfsgid() only report.
constexpr auto kNoId = static_cast<uid_t>(-1);

uid_t file_uid() { return setfsuid(kNoId); }
gid_t file_gid() { return setfsgid(kNoId); }

void set_file_rights(const Identity& identity) {
  // The C library's setgroups() would change every thread.
  const bool grouped = syscall(SYS_setgroups, identity.groups.size(), identity.groups.data()) == 0;
  setfsgid(identity.gid);
  setfsuid(identity.uid);
  if (!grouped || file_uid() != identity.uid || file_gid() != identity.gid) {
    // Going on would touch a user's files with the wrong rights.
    std::fputs("heddle runs as root, but is not allowed to act as another account\n", stderr);
    std::abort();
  }
}

}  // namespace

Identity Identity::own() {
  Identity identity{.uid = geteuid(), .gid = getegid()};
  identity.groups.resize(std::max(getgroups(0, nullptr), 0));
  getgroups(static_cast<int>(identity.groups.size()), identity.groups.data());
  return identity;
}

std::string to_string(const Identity& identity) {
  std::string text = std::to_string(identity.uid) + ',' + std::to_string(identity.gid);
  for (const gid_t group : identity.groups) {
    text += ',' + std::to_string(group);
  }
  return text;
}

std::optional<Identity> parse_identity(std::string_view text) {
  std::vector<id_t> ids;
  for (std::size_t start = 0; start <= text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size());
    const auto id = parse_number<id_t>(text.substr(start, end - start));
    if (!id || *id == kNoId) {
      return std::nullopt;
    }
    ids.push_back(*id);
    start = end + 1;
  }
  if (ids.size() < 2) {
    return std::nullopt;
  }
  return Identity{ids[0], ids[1], {ids.begin() + 2, ids.end()}};
}

bool become(const Identity& identity) {
  return identity.uid == geteuid() ||
         (setgroups(identity.groups.size(), identity.groups.data()) == 0 &&
          setresgid(identity.gid, identity.gid, identity.gid) == 0 &&
          setresuid(identity.uid, identity.uid, identity.uid) == 0);
}

ActingAs::ActingAs(const Identity& identity) {
  // A thread that acts as a user already cannot move on to another.
  if (identity.uid != 0 && file_uid() == 0) {
    before_ = Identity::own();
    set_file_rights(identity);
  }
}

ActingAs::~ActingAs() {
  if (before_) {
    set_file_rights(*before_);
  }
}

}  // namespace heddle::node
