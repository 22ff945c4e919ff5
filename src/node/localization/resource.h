#pragma once

#include <compare>
#include <string>

#include "base/time.h"
#include "node/system/folder.h"

namespace heddle::node {

// Both have the numbers that they have on the wire.
enum class ResourceKind { kArchive = 1, kFile, kPattern };
enum class Visibility { kPublic = 1, kPrivate, kApplication };

// Something that a container needs in its working directory.
struct Resource {
  std::string scheme;  // none means that of fs.defaultFS
  std::string authority;
  std::string path;
  Timestamp modified;
  ResourceKind kind = ResourceKind::kFile;
  Visibility visibility = Visibility::kApplication;
  std::string pattern;  // of the entries to unpack, for kPattern

  auto operator<=>(const Resource&) const = default;
};

inline std::string url_of(const Resource& resource) {
  const std::string host = resource.authority.empty() ? "" : "//" + resource.authority;
  return resource.scheme + (resource.scheme.empty() ? "" : ":") + host + resource.path;
}

// From a name in the working directory, which may hold slashes, to a resource's local copy.
struct Link {
  Path name;
  Path target;
};

}  // namespace heddle::node
