#include "advice/settings.h"

#include "base/text.h"
#include "config/fair/edits.h"
#include "config/preemption.h"

namespace heddle::advice {
namespace {

struct SettingsOfRefusal {
  std::vector<Setting> operator()(const scheduler::ParallelLimitReached& refusal) const {
    return {{std::to_string(refusal.limit.value), refusal.limit.origin}};
  }

  std::vector<Setting> operator()(const scheduler::MasterShareReached& refusal) const {
    return {{to_string(refusal.share.value), refusal.share.origin}};
  }

  std::vector<Setting> operator()(const scheduler::UserLimitReached& refusal) const {
    const auto& [value, origin] = refusal.setting;
    return {{to_string(refusal.sharers ? Ratio{value.billionths * 100} : value), origin}};
  }

  std::vector<Setting> operator()(const scheduler::QueueMaximumReached& refusal) const {
    return {refusal.setting};
  }

  std::vector<Setting> operator()(const scheduler::HeldBehind& refusal) const {
    return {refusal.cause.setting};
  }

  std::vector<Setting> operator()(const scheduler::LabelNotAccessible& refusal) const {
    return {{"", refusal.origin}};
  }

  std::vector<Setting> operator()(const auto& /*other*/) const { return {}; }
};

}  // namespace

std::string describe_source(const Origin& origin, const std::string& folder) {
  if (origin.file.empty()) {
    return "by default";
  }
  const std::size_t skipped = origin.file.starts_with(folder + '/') ? folder.size() + 1 : 0;
  return fmt::format("from {}{}", origin.file.substr(folder.empty() ? 0 : skipped),
                     origin.line > 0 ? fmt::format(":{}", origin.line) : "");
}

Setting setting_of(const config::Site& site, const std::string& key, std::string fallback) {
  const std::optional<std::string> written = site.written(key);
  return {written ? std::string(trim(*written)) : std::move(fallback), site.origin(key)};
}

std::vector<Setting> settings_behind(const scheduler::Refusal& refusal) {
  return std::visit(SettingsOfRefusal(), refusal);
}

std::vector<Setting> settings_behind(const scheduler::PreemptionNote& note, Flavour flavour) {
  if (const auto* protection = std::get_if<scheduler::OnlyProtectedRoom>(&note)) {
    return {{flavour == Flavour::kFair ? "false" : "true", protection->origin}};
  }
  return {};
}

std::vector<Setting> settings_behind(const scheduler::Circumstance& circumstance, Flavour flavour,
                                     const config::Site& site) {
  using Cause = scheduler::PreemptionIsOff::Cause;
  const auto* off = std::get_if<scheduler::PreemptionIsOff>(&circumstance);
  if (off == nullptr) {
    return {};
  }
  if (off->cause == Cause::kNoTimeout) {
    return {
        {"", {.key = config::fair::queue_element_key(off->queue, "fairSharePreemptionTimeout")}}};
  }
  if (off->cause == Cause::kOnlyObserves) {
    return {setting_of(site, config::kObserveOnlyKey, "true")};
  }
  if (flavour == Flavour::kFair) {
    return {setting_of(site, config::kFairPreemptionKey, "false")};
  }
  std::vector<Setting> settings{setting_of(site, config::kMonitorKey, "false")};
  if (site.is_set(config::kMonitorPoliciesKey)) {
    settings.push_back(setting_of(site, config::kMonitorPoliciesKey, ""));
  }
  return settings;
}

}  // namespace heddle::advice
