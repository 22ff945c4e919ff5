#include "config/capacity.h"

#include <algorithm>

#include "config/forms.h"

namespace heddle::config {
namespace {

// The labels for which the queue has settings of its own.
std::set<std::string> labels_with_settings(const QueueKeys& keys) {
  Site& site = keys.site();
  std::set<std::string> labels;
  for (const char* setting :
       {".capacity", ".maximum-capacity", ".max-capacity", ".maximum-am-resource-percent"}) {
    labels.merge(keys.names("accessible-node-labels.", setting));
  }
  // Old versions of Ambari wrote -1 for a label "default", which no cluster has.
  std::erase_if(labels, [&](const std::string& label) {
    const std::string key = keys(label_prefix(label) + "capacity");
    if (parse_ratio(site.text(key, "")).value_or(Ratio{}) != Ratio::whole(-1)) {
      return false;
    }
    site.warn(key, "this is ignored: -1 is not a capacity. The line can be removed");
    return !site.is_set(keys(label_prefix(label) + "maximum-am-resource-percent")) &&
           site.text(keys(label_prefix(label) + "maximum-capacity"), "-1") == "-1" &&
           !site.is_set(keys(label_prefix(label) + "max-capacity"));
  });
  return labels;
}

Sourced<Capacity> read_capacity(const QueueKeys& keys, const QueuePlan& plan,
                                const std::string& label, const Capacity& fallback) {
  Site& site = keys.site();
  const std::string key = keys(label_prefix(label) + "capacity");
  const auto text = site.text(key);
  if (!text || (!label.empty() && parse_ratio(*text).value_or(Ratio{}) == Ratio::whole(-1))) {
    return {fallback, {.key = key}};
  }
  const auto parsed = parse_capacity(*text, plan.resource_types);
  if (!parsed) {
    site.reject(key, parsed.error().message);
  } else if (plan.is_legacy_mode && text->starts_with('[') &&
             !parsed->is_all(Quota::Form::kAmount)) {
    site.reject(key, fmt::format("for percentages or weights in a vector, {}", kLegacyHint));
  }
  return {parsed.value_or(fallback), site.origin(key)};
}

// Hadoop gives zeros, and resources that are left out, meanings of their own in the forms it has.
void follow_hadoop(Site& site, const std::string& key, const QueuePlan& plan,
                   const Capacity& capacity, Capacity& maximum) {
  const std::string text = site.text(key, "");
  const bool is_vector = text.starts_with('[');
  const auto is_zero = [](const Quota& quota) {
    return quota.amount == 0 && quota.ratio == Ratio{};
  };
  const Quota unlimited{.ratio = Ratio::whole()};
  if (!plan.is_legacy_mode) {
    if ((is_vector || parse_ratio(text)) && std::ranges::any_of(maximum.quotas, is_zero)) {
      site.warn(key, "outside legacy-queue-mode, 0 is the parent's maximum; for none, write 0%");
      std::ranges::replace_if(maximum.quotas, is_zero, unlimited);
    }
  } else if (is_vector && is_zero(maximum.quotas[kMemory])) {
    site.warn(key, "a vector with no memory sets no maximum; for none, write 0%");
    maximum = Capacity::share(Ratio::whole());
  } else if (is_vector && !text.contains('%') && capacity.is_all(Quota::Form::kAmount)) {
    std::ranges::replace(maximum.quotas.begin() + kVcores + 1, maximum.quotas.end(), unlimited,
                         Quota{.form = Quota::Form::kAmount});
  }
}

std::string maximum_key(const QueueKeys& keys, const std::string& label) {
  Site& site = keys.site();
  std::string key = keys(label_prefix(label) + "maximum-capacity");
  std::string alias = keys(label_prefix(label) + "max-capacity");
  const auto text = site.text(key);
  const auto alias_text = site.text(alias);
  if (text && alias_text && text != alias_text) {
    site.warn(alias, "this is ignored, because maximum-capacity is set too");
  }
  return alias_text && !text ? alias : key;
}

Sourced<Capacity> read_maximum(const QueueKeys& keys, const QueuePlan& plan,
                               const std::string& label, const Capacity& capacity) {
  Site& site = keys.site();
  const std::string key = maximum_key(keys, label);
  auto parsed = parse_maximum(site.text(key, "100"), plan.resource_types);
  if (!parsed) {
    site.reject(key, parsed.error().message);
    return {Capacity::share(Ratio::whole()), site.origin(key)};
  }
  for (Quota& quota : parsed->quotas) {
    if (quota.ratio > Ratio::whole()) {
      site.warn(key, "more than 100% counts as 100%");
      quota.ratio = Ratio::whole();
    }
  }
  follow_hadoop(site, key, plan, capacity, *parsed);
  return {std::move(*parsed), site.origin(key)};
}

PartitionSpec read_partition(const QueueKeys& keys, const QueuePlan& plan, const std::string& label,
                             const Capacity& fallback) {
  PartitionSpec partition{.capacity = read_capacity(keys, plan, label, fallback)};
  partition.maximum = read_maximum(keys, plan, label, partition.capacity.value);
  return partition;
}

PartitionSpec read_root_partition(const QueueKeys& keys, const QueuePlan& plan,
                                  const std::string& label) {
  Site& site = keys.site();
  const Capacity whole = Capacity::share(Ratio::whole());
  const std::string capacity = keys(label_prefix(label) + "capacity");
  const std::string maximum = maximum_key(keys, label);
  for (const std::string& key : {capacity, maximum}) {
    const std::string text = site.text(key, "100");
    const auto parsed = parse_maximum(text, plan.resource_types);
    if (!text.ends_with('w') && (!parsed || parsed->quotas != whole.quotas)) {
      site.warn(key, "this is ignored: the root always has the whole cluster");
    }
  }
  return {.capacity = {whole, site.origin(capacity)}, .maximum = {whole, site.origin(maximum)}};
}

}  // namespace

void read_partitions(const QueueKeys& keys, const QueuePlan& plan, QueueSpec& queue,
                     const QueueDefaults& defaults) {
  queue.unlabelled = read_partition(keys, plan, "", defaults.capacity);
  for (const std::string& label : labels_with_settings(keys)) {
    queue.labelled[label] = read_partition(keys, plan, label, defaults.label_capacity);
  }
  const std::string any = label_prefix("<label>");
  queue.other_labels.capacity = {defaults.label_capacity, {.key = keys(any + "capacity")}};
  queue.other_labels.maximum.origin.key = keys(any + "maximum-capacity");
}

void read_root_partitions(const QueueKeys& keys, const QueuePlan& plan, QueueSpec& root) {
  root.unlabelled = read_root_partition(keys, plan, "");
  for (const std::string& label : labels_with_settings(keys)) {
    root.labelled[label] = read_root_partition(keys, plan, label);
  }
  root.other_labels.capacity.value = Capacity::share(Ratio::whole());
}

}  // namespace heddle::config
