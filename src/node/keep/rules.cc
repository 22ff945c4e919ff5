#include "node/keep/rules.h"

#include <algorithm>

#include "node/keep/wish.h"

namespace heddle::node {
namespace {

Duration read_delay(config::Site& site, std::string_view key, Duration fallback) {
  const std::optional<std::string> text = site.text(key);
  const Result<Duration> delay = text ? parse_delay(*text) : fallback;
  if (!delay) {
    site.reject(key, delay.error().message + ", or -1 for no end");
  }
  return delay.value_or(fallback);
}

}  // namespace

Duration KeepRules::grant(Duration wished) const {
  return is_locked ? least : std::max(least, std::min(wished, most));
}

std::string KeepRules::explain(Duration wished) const {
  if (grant(wished) >= wished) {
    return "";
  }
  if (is_locked) {
    return fmt::format("The wish to keep files is ignored: the node has {} locked at {}.", kKeepKey,
                       describe_delay(least));
  }
  return fmt::format("The wish to keep files is capped at {} after a container's end, by {}.",
                     describe_delay(grant(wished)), kMostDelayKey);
}

KeepRules read_keep_rules(config::Site& site) {
  using config::kMegabyte;
  const KeepRules usual;
  const std::int64_t budget_mb = site.size(kKeepBudgetKey, usual.budget_bytes / kMegabyte,
                                           kMegabyte, {.most = std::int64_t{1} << 40});
  return {.least = read_delay(site, kKeepKey, usual.least),
          .is_locked = site.is_final(kKeepKey),
          .most = read_delay(site, kMostDelayKey, usual.most),
          .budget_bytes = budget_mb * kMegabyte};
}

std::string describe_delay(Duration delay) {
  const auto seconds = std::chrono::ceil<std::chrono::seconds>(delay).count();
  return delay >= kKeepForEver ? "no end" : fmt::format("{} s", seconds);
}

}  // namespace heddle::node
