#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace heddle::hdfs {

// What Hadoop calls a qualified path. Nothing in it is escaped: '%', '?' and '#' are plain letters.
struct Url {
  std::string scheme;     // in lower case
  std::string authority;  // a name service, or a host with or without a port
  std::string path;       // absolute, with no ".", ".." or trailing slash

  bool operator==(const Url&) const = default;
};

// "hdfs://service/path", "file:/path"
std::string to_string(const Url& url);

// Its parts as they are written, with nothing checked or filled in.
Url split_url(std::string_view text);

// Takes "hdfs://service/a", "hdfs:///a", "file:/a", "/a" and the like. What the text leaves out
// comes from `default_fs`, the value of fs.defaultFS. A relative path is refused.
Result<Url> parse_url(std::string_view text, std::string_view default_fs);

// The same, for a URL that is in parts already. Scheme and authority may be empty.
Result<Url> qualify(Url url, std::string_view default_fs);

// The path of the entry `name` in a folder.
std::string join(std::string_view folder, std::string_view name);

}  // namespace heddle::hdfs
