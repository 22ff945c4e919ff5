#pragma once

#include <string>

namespace heddle {

// Where a setting came from. For a default, `file` is empty and `key` is the one to set.
struct Origin {
  std::string key;
  std::string file;
  int line = 0;

  bool operator==(const Origin&) const = default;
};

template <class T>
struct Sourced {
  T value{};
  Origin origin{};

  bool operator==(const Sourced&) const = default;
};

}  // namespace heddle
