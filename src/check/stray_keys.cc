#include "check/stray_keys.h"

#include <algorithm>
#include <array>

#include "check/speller.h"
#include "config/fair/fields.h"
#include "config/queue_keys.h"

namespace heddle::check {
namespace {

using config::Site;

constexpr std::string_view kCapacityPrefix = "yarn.scheduler.capacity.";
constexpr std::string_view kRootPath = "yarn.scheduler.capacity.root";

constexpr std::array<std::string_view, 5> kLeafSettings{
    "user-limit-factor", "minimum-user-limit-percent", "maximum-am-resource-percent",
    "maximum-applications", "default-application-priority"};

// Readers find the keys that hold a label or a user by their endings, and so never ask for one
// whose ending is wrong.
void add_open_ended(const std::string& key, Site::Names& real) {
  static const std::vector<std::pair<std::string_view, std::vector<std::string_view>>> families{
      {".accessible-node-labels.", {"capacity", "maximum-capacity", "maximum-am-resource-percent"}},
      {".user-settings.", {"weight"}},
      {".capacity.user.", {"max-parallel-apps"}},
      {".proxyuser.", {"users", "groups", "hosts"}}};
  const std::string stem = key.substr(0, key.rfind('.') + 1);
  for (const auto& [mark, endings] : families) {
    if (stem.contains(mark) && !stem.ends_with(mark)) {
      for (const std::string_view ending : endings) {
        real.insert(stem + std::string(ending));
      }
    }
  }
}

class KeyJudge {
 public:
  KeyJudge(const Site& site, const Site::Names& real) : site_(site), real_(real), speller_(real) {}

  StrayKey judge(const Origin& origin) {
    return {origin, ++spellings_ <= kMaxSpellings ? nearest(origin.key) : "", cause(origin.key)};
  }

 private:
  [[nodiscard]] std::string nearest(const std::string& key) const {
    if (real_.contains(key)) {
      return "";
    }
    if (key.starts_with(kCapacityPrefix)) {
      std::string rooted = config::global_key("root." + key.substr(kCapacityPrefix.size()));
      if (real_.contains(rooted)) {
        return rooted;
      }
    }
    return speller_.nearest(key);
  }

  [[nodiscard]] bool is_queue(std::string_view prefixed_path) const {
    return real_.contains(fmt::format("{}.queues", prefixed_path));
  }

  [[nodiscard]] std::string cause(const std::string& key) const {
    if (key.starts_with(kCapacityPrefix) && !is_queue(kRootPath)) {
      return "the Capacity Scheduler is not in use";
    }
    if (!key.starts_with(fmt::format("{}.", kRootPath))) {
      return "";
    }
    // The deepest queue that the key names, and the part that comes after it.
    std::size_t end = kRootPath.size();
    std::size_t next = key.find('.', end + 1);
    while (next != std::string::npos && is_queue(key.substr(0, next))) {
      end = std::exchange(next, key.find('.', next + 1));
    }
    const std::string queue = key.substr(kCapacityPrefix.size(), end - kCapacityPrefix.size());
    const std::string part = key.substr(end + 1, next - end - 1);
    if (next == std::string::npos) {
      const bool is_for_leaves = std::ranges::count(kLeafSettings, part) > 0;
      return is_for_leaves ? fmt::format("it is for leaves, and {} is a parent", queue) : "";
    }
    const bool is_meant_as_queue =
        !part.ends_with("-template") && site_.is_set(key.substr(0, next) + ".capacity");
    return is_meant_as_queue ? fmt::format("{}.queues does not list {}", queue, part) : "";
  }

  const Site& site_;
  const Site::Names& real_;
  Speller speller_;
  std::size_t spellings_ = 0;
};

}  // namespace

void find_stray_keys(const Site& site, Site::Names real, const std::vector<config::Daemon>& daemons,
                     Report& report) {
  const std::vector<Origin> unread = site.unread();
  for (const Origin& origin : unread) {
    add_open_ended(origin.key, real);
  }
  Site::Names meant_for_daemons;
  for (const config::Daemon daemon : daemons) {
    for (const Origin& origin : config::unhonoured_keys(site, daemon)) {
      meant_for_daemons.insert(origin.key);
    }
  }

  KeyJudge judge(site, real);
  // A slip in its first words makes a key look like somebody else's.
  const auto add = [&](const Origin& origin, bool is_ours) {
    if (StrayKey key = judge.judge(origin); !key.nearest.empty()) {
      report.misspelt.push_back(std::move(key));
    } else if (is_ours) {
      report.unhonoured.push_back(std::move(key));
    }
  };
  const auto is_element = [](const config::Problem& warning) {
    return warning.cause == config::fair::kUnhonouredElement;
  };
  for (const config::Problem& warning : report.warnings) {
    if (is_element(warning)) {
      add(warning.origin, true);
    }
  }
  std::erase_if(report.warnings, is_element);
  for (const Origin& origin : unread) {
    add(origin, meant_for_daemons.contains(origin.key));
  }
}

}  // namespace heddle::check
