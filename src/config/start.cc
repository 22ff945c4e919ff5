#include "config/start.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <array>

#include "base/log.h"
#include "base/text.h"

namespace heddle::config {
namespace {

// A key that asks for protection unless it has one of the harmless values.
struct Protection {
  std::string_view key;
  std::string_view harmless;  // a list
  std::string_view lacking;
};

constexpr std::array<Protection, 8> kProtections{{
    {"hadoop.security.authentication", "simple", "Kerberos"},
    {"hadoop.security.authorization", "false", "service-level authorization"},
    {"hadoop.rpc.protection", "authentication", "signing or encryption of RPC"},
    {"hadoop.http.authentication.type", "simple", "such authentication for HTTP"},
    {"hadoop.http.authentication.simple.anonymous.allowed", "true",
     "way to refuse anonymous reads over HTTP"},
    {"yarn.http.policy", "HTTP_ONLY,HTTP_AND_HTTPS", "HTTPS"},
    {"yarn.resourcemanager.application-https.policy", "NONE,LENIENT", "HTTPS"},
    {"yarn.authorization-provider", "org.apache.hadoop.yarn.security.ConfiguredYarnAuthorizer",
     "authorization plug-ins"},
}};

enum class Audience { kManager, kNode, kBoth, kNeither };

// Whom a key is meant for. The first prefix that fits decides. Keys that fit none are those of
// HDFS, of engines, or the site's own variables.
Audience audience_of(std::string_view key) {
  using enum Audience;
  static const std::vector<std::pair<std::string_view, Audience>> prefixes{
      {"yarn.app.", kNeither},
      {"yarn.application.classpath", kNeither},
      {"yarn.client.", kNeither},
      {"yarn.minicluster.", kNeither},
      {"yarn.router.", kNeither},
      {"yarn.service.", kNeither},
      {"yarn.sharedcache.", kNeither},
      {"yarn.timeline-service.enabled", kBoth},
      {"yarn.timeline-service.", kNeither},
      {"yarn.nodemanager.", kNode},
      {"yarn.log", kNode},
      {"yarn.resourcemanager.connect.", kNode},
      {"heddle.node.", kNode},
      {"yarn.resourcemanager.", kManager},
      {"yarn.scheduler.", kManager},
      {"yarn.resource-types.", kManager},
      {"yarn.am.", kManager},
      {"yarn.nm.", kManager},
      {"yarn.rm.", kManager},
      {"yarn.cluster.", kManager},
      {"yarn.node-", kManager},
      {"yarn.web", kManager},
      {"net.topology.", kManager},
      {"heddle.manager.", kManager},
      {"yarn", kBoth},
      {"heddle", kBoth},
      {"hadoop.http.", kBoth},
      {"hadoop.proxyuser.", kManager},
      {"hadoop.security.group", kManager},
      {"hadoop.user.group.", kManager},
  };
  const auto found = std::ranges::find_if(
      prefixes, [key](const auto& entry) { return key.starts_with(entry.first); });
  return found == prefixes.end() ? kNeither : found->second;
}

// One line for each file. A setting that many queues have is named once.
void log_unhonoured(const std::vector<Origin>& keys) {
  struct Kind {
    Origin first;
    int count = 0;
  };
  std::map<std::string, std::map<std::string, Kind>> files;
  for (const Origin& origin : keys) {
    const bool is_for_queue = origin.key.starts_with("yarn.scheduler.capacity.root.");
    const std::string kind = is_for_queue ? origin.key.substr(origin.key.rfind('.')) : origin.key;
    ++files[origin.file].try_emplace(kind, origin).first->second.count;
  }
  for (const auto& [file, kinds] : files) {
    std::vector<std::string> names;
    for (const auto& [name, kind] : kinds) {
      const std::string others =
          kind.count > 1 ? fmt::format(", and {} like it", kind.count - 1) : "";
      names.push_back(fmt::format("{} (line {}{})", kind.first.key, kind.first.line, others));
    }
    log::warn("{}: not honoured: {}", file, absl::StrJoin(names, ", "));
  }
}

}  // namespace

void reject_lacking_protection(Site& site) {
  for (const auto& [key, harmless, lacking] : kProtections) {
    // hadoop.rpc.protection lists the levels that a caller may choose from.
    const std::string value = site.text(key, split_list(harmless).front());
    const auto asked = split_list(to_lower(value));
    const auto allowed = split_list(to_lower(harmless));
    if (!asked.empty() && std::ranges::find_first_of(asked, allowed) == asked.end()) {
      site.reject(key, fmt::format("\"{}\" asks for protection, and Heddle has no {}; set it to {} "
                                   "to run without",
                                   value, lacking, split_list(harmless).front()));
    }
  }
  if (to_lower(site.text("yarn.http.policy").value_or("")) == "http_and_https") {
    site.warn("yarn.http.policy", "only HTTP is served");
  }
}

Result<> approve_start(Site& site, Daemon daemon) {
  reject_lacking_protection(site);
  HEDDLE_TRY(site.verdict());
  for (const Problem& warning : site.warnings()) {
    log::warn("{}", to_string(warning));
  }
  log_unhonoured(unhonoured_keys(site, daemon));
  return {};
}

std::vector<Origin> unhonoured_keys(const Site& site, Daemon daemon) {
  const Audience own = daemon == Daemon::kManager ? Audience::kManager : Audience::kNode;
  std::vector<Origin> keys = site.unread();
  std::erase_if(keys, [own](const Origin& origin) {
    const Audience audience = audience_of(origin.key);
    return audience != own && audience != Audience::kBoth;
  });
  return keys;
}

}  // namespace heddle::config
