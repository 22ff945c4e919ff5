#include "config/leaf_settings.h"

#include <algorithm>
#include <functional>

#include "base/text.h"

namespace heddle::config {
namespace {

// A larger factor limits nothing, and could overflow a product.
constexpr Ratio kLargestFactor = Ratio::whole(1'000'000);

void read_user_limit_factor(const QueueKeys& keys, QueueSpec& leaf, bool is_unlimited) {
  Site& site = keys.site();
  const std::string key =
      is_unlimited ? keys("user-limit-factor") : keys.or_global("user-limit-factor");
  const std::string text = site.text(key, is_unlimited ? "-1" : "1");
  const Ratio factor = parse_ratio(text).value_or(Ratio::whole(-2));
  leaf.user_limit_factor = {std::nullopt, site.origin(key)};
  if (factor >= Ratio{}) {
    leaf.user_limit_factor.value = std::min(factor, kLargestFactor);
  } else if (factor != Ratio::whole(-1)) {
    site.reject(
        key,
        fmt::format("\"{}\" is not a factor: write a number from 0 up, or -1 for no limit", text));
  }
}

void read_minimum_user_share(const QueueKeys& keys, QueueSpec& leaf) {
  Site& site = keys.site();
  const std::string key = keys.or_global("minimum-user-limit-percent");
  const Ratio percent = site.ratio(key, Ratio::whole(100), kLargestFactor);
  const Ratio share = std::min(Ratio{percent.billionths / 100}, Ratio::whole());
  leaf.minimum_user_share = {share, site.origin(key)};
  for (const auto& [user, weight] : leaf.user_weights) {
    if (__int128{weight.billionths} * share.billionths / Ratio::kScale > Ratio::kScale) {
      const std::string own = keys(fmt::format("user-settings.{}.weight", user));
      site.reject(site.is_set(own) ? own : key,
                  fmt::format("the weight of {}, {}, times the minimum-user-limit-percent of {}, "
                              "{}, is more than 100%",
                              user, to_string(weight), leaf.path, to_percent_string(share)));
    }
  }
}

Sourced<std::optional<Ratio>> read_master_share(Site& site, const std::string& key,
                                                Ratio fallback) {
  const Ratio share = site.ratio(key, fallback, Ratio::whole(100));
  if (share > Ratio::whole()) {
    site.warn(key, "this is a fraction, for all its name: 0.1 is 10%, and 1 is everything");
  }
  return {share, site.origin(key)};
}

void read_master_shares(const QueueKeys& keys, QueueSpec& leaf, bool is_unlimited) {
  const std::string setting = "maximum-am-resource-percent";
  Site& site = keys.site();
  const auto usual = is_unlimited
                         ? read_master_share(site, keys(setting), Ratio::whole())
                         : read_master_share(site, keys.or_global(setting), Ratio::percent(10));
  leaf.unlabelled.master_share = leaf.other_labels.master_share = usual;
  for (auto& [label, partition] : leaf.labelled) {
    const std::string key = keys(label_prefix(label) + setting);
    partition.master_share = site.text(key) ? read_master_share(site, key, {}) : usual;
  }
}

void read_application_ordering(const QueueKeys& keys, QueueSpec& leaf) {
  Site& site = keys.site();
  const std::string key = keys("ordering-policy");
  const std::string policy = site.text(key, "fifo");
  const std::optional<Ordering> ordering = application_ordering(policy);
  if (!ordering) {
    site.reject(key, fmt::format("\"{}\" is neither fifo nor fair", policy));
  }
  leaf.ordering = ordering.value_or(Ordering::kDefault);
  leaf.weighs_by_size = site.boolean(keys("ordering-policy.fair.enable-size-based-weight"), false);
}

// "user=ann,bob group=ops max_priority=5 default_priority=2".
Result<PriorityRule> parse_priority_rule(std::string text) {
  std::ranges::replace_if(text, [](unsigned char each) { return std::isspace(each) != 0; }, ' ');
  std::map<std::string, std::string> values;
  for (const std::string& pair : split_list(text, ' ')) {
    const std::string name = to_lower(pair.substr(0, pair.find('=')));
    if (!pair.contains('=') || (name != "user" && name != "group" && name != "max_priority" &&
                                name != "default_priority")) {
      return fail("\"{}\" is not part of a rule", pair);
    }
    values[name] = pair.substr(pair.find('=') + 1);
  }
  const auto maximum = parse_number<std::int32_t>(values["max_priority"]);
  const auto fallback = parse_number<std::int32_t>(values["default_priority"]);
  if (!maximum || (!fallback && !values["default_priority"].empty())) {
    return fail("a rule needs a max_priority, and priorities are whole numbers");
  }
  const bool is_for_all = values["user"] == "*" || values["group"] == "*";
  return PriorityRule{.acl = Acl::parse(is_for_all ? "*" : values["user"] + " " + values["group"]),
                      .maximum = *maximum,
                      .fallback = fallback ? std::optional(std::max(*fallback, 0)) : std::nullopt};
}

void read_priorities(const QueueKeys& keys, QueueSpec& leaf) {
  Site& site = keys.site();
  leaf.default_priority =
      static_cast<std::int32_t>(site.integer(keys("default-application-priority"), 0, kJavaInt));
  const std::string key = keys("acl_application_max_priority");
  // The highest first: of the rules that list a user, that one gives the default.
  std::multimap<std::int32_t, PriorityRule, std::greater<>> rules;
  for (const std::string& piece : split_list(site.text(key, "*"), ']')) {
    const std::size_t open = piece.find('[');
    if (piece == "*" || piece == "[") {
      continue;
    }
    const auto rule = open == std::string::npos ? fail("\"{}\" is not in brackets", piece)
                                                : parse_priority_rule(piece.substr(open + 1));
    if (rule) {
      rules.emplace(rule->maximum, *rule);
    } else {
      site.reject(key, rule.error().message +
                           ": write [user=ann,bob group=ops max_priority=5 default_priority=2]");
    }
  }
  for (auto& [maximum, rule] : rules) {
    leaf.priority_rules.push_back(std::move(rule));
  }
}

// A leaf has its own number, or else the one for every leaf, or else its share of the cluster's.
void read_maximum_applications(const QueueKeys& keys, const QueuePlan& plan, QueueSpec& leaf) {
  Site& site = keys.site();
  const std::string key = keys("maximum-applications");
  const std::string each_key = global_key("global-queue-max-application");
  const std::int64_t in_cluster = plan.maximum_applications.value;
  const std::int64_t in_each = site.integer(each_key, -1, kJavaInt);
  if (const std::int64_t own = site.integer(key, -1, kJavaInt); own >= 0) {
    leaf.maximum_applications = {own, site.origin(key)};
  } else if (in_each > 0) {
    leaf.maximum_applications = {std::min(in_each, in_cluster), site.origin(each_key)};
    leaf.scales_applications = leaf.unlabelled.capacity.value.is_all(Quota::Form::kAmount);
  } else {
    leaf.maximum_applications = {in_cluster, {.key = key}};
    leaf.scales_applications = true;
  }
}

}  // namespace

std::optional<Ordering> application_ordering(std::string_view policy) {
  const std::string name = plain_class_name(policy);
  if (name == "fair" || name == "fairorderingpolicy") {
    return Ordering::kFair;
  }
  // The variants of fifo keep partitions from holding each other up, which they never do here.
  if (name == "fifo" || name == "fifo-with-partitions" || name == "fifo-for-pending-apps" ||
      name.starts_with("fifoorderingpolicy")) {
    return Ordering::kDefault;
  }
  return std::nullopt;
}

void read_leaf(const QueueKeys& keys, const QueuePlan& plan, QueueSpec& leaf,
               const QueueDefaults& defaults) {
  read_user_limit_factor(keys, leaf, defaults.is_unlimited);
  read_minimum_user_share(keys, leaf);
  read_master_shares(keys, leaf, defaults.is_unlimited);
  read_application_ordering(keys, leaf);
  read_priorities(keys, leaf);
  read_maximum_applications(keys, plan, leaf);
}

}  // namespace heddle::config
