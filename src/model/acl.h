#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace heddle {

// A name that has been believed, with its groups.
struct Principal {
  std::string name;
  std::vector<std::string> groups;
};

// Hadoop's access list: "user,user group,group". A single space is nobody, and "*" everyone.
struct Acl {
  bool everyone = false;
  std::vector<std::string> users;
  std::vector<std::string> groups;

  // A leading space counts: it says that there are no users, and that groups follow.
  static Acl parse(std::string_view text);

  [[nodiscard]] bool admits(const Principal& principal) const;

  bool operator==(const Acl&) const = default;
};

std::string to_string(const Acl& acl);

}  // namespace heddle
