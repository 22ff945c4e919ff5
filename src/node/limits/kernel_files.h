#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "node/system/folder.h"

// The small text files of /proc and /sys. One that cannot be read counts as empty.
namespace heddle::node {

std::vector<std::string> read_words(const Path& file);

// The first word.
std::optional<std::int64_t> read_number(const Path& file);

// The word after `name`.
std::optional<std::int64_t> read_named_number(const Path& file, std::string_view name);

struct Membership {
  std::string controllers;  // with commas between; none under version 2
  Path group;
};

// This process's cgroups. `root` is the folder that has proc/.
std::vector<Membership> read_memberships(const Path& root);

}  // namespace heddle::node
