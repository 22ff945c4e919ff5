#include "model/acl.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/text.h"

namespace heddle {
namespace {

bool has_name(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

Acl Acl::parse(std::string_view text) {
  const auto space = std::min(text.find(' '), text.size());
  Acl acl{.users = split_list(text.substr(0, space)), .groups = split_list(text.substr(space))};
  const std::vector<std::string> wildcard{"*"};
  return acl.users == wildcard || acl.groups == wildcard ? Acl{.everyone = true} : acl;
}

bool Acl::admits(const Principal& principal) const {
  const auto is_listed = [this](const std::string& group) { return has_name(groups, group); };
  return everyone || has_name(users, principal.name) ||
         std::ranges::any_of(principal.groups, is_listed);
}

std::string to_string(const Acl& acl) {
  return acl.everyone ? "*" : absl::StrJoin(acl.users, ",") + " " + absl::StrJoin(acl.groups, ",");
}

}  // namespace heddle
