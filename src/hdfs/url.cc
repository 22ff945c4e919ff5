#include "hdfs/url.h"

#include <filesystem>

#include "base/text.h"

namespace heddle::hdfs {
namespace {

// Hadoop still takes the forms "local" and "host:port".
Url split_default(std::string_view default_fs) {
  if (default_fs == "local") {
    return {.scheme = "file"};
  }
  if (!default_fs.contains('/')) {
    return {.scheme = "hdfs", .authority = std::string(default_fs)};
  }
  return split_url(default_fs);
}

}  // namespace

Url split_url(std::string_view text) {
  Url url;
  if (const std::size_t colon = text.find(':'); colon < text.find('/')) {
    url.scheme = to_lower(text.substr(0, colon));
    text.remove_prefix(colon + 1);
  }
  if (text.starts_with("//")) {
    text.remove_prefix(2);
    url.authority = text.substr(0, text.find('/'));
    text.remove_prefix(url.authority.size());
  }
  url.path = text.empty() && !url.authority.empty() ? "/" : text;
  return url;
}

std::string to_string(const Url& url) {
  return url.scheme + (url.authority.empty() ? ":" : "://") + url.authority + url.path;
}

Result<Url> parse_url(std::string_view text, std::string_view default_fs) {
  return qualify(split_url(text), default_fs);
}

Result<Url> qualify(Url url, std::string_view default_fs) {
  if (!url.path.starts_with('/') || to_string(url).contains('\0')) {
    return fail("\"{}\" is not an absolute path", printable(url.path));
  }
  const Url standard = split_default(default_fs);
  if (url.scheme.empty()) {
    url.scheme = standard.scheme.empty() ? "file" : standard.scheme;
  }
  if (url.authority.empty() && url.scheme == standard.scheme) {
    url.authority = standard.authority;
  }
  const std::filesystem::path path = std::filesystem::path(url.path).lexically_normal();
  url.path = "/" + (path.has_filename() ? path : path.parent_path()).relative_path().string();
  return url;
}

std::string join(std::string_view folder, std::string_view name) {
  return fmt::format("{}{}{}", folder, folder.ends_with('/') ? "" : "/", name);
}

}  // namespace heddle::hdfs
