#pragma once

#include <optional>
#include <string>

namespace heddle::node {

// Regular expressions, each searched for in a file's name. An empty one says nothing.
struct FileChoice {
  std::string include;
  std::string exclude;

  bool operator==(const FileChoice&) const = default;
};

// What an application says of its logs, with each of its containers.
struct LogTerms {
  std::string viewers = " ";  // access lists
  std::string modifiers = " ";
  FileChoice at_end;
  FileChoice rolled;
  std::string policy;  // the name of a Java class; empty for the site's
  std::optional<std::string> policy_parameters;

  bool operator==(const LogTerms&) const = default;
};

}  // namespace heddle::node
