#include "config/capacity.h"

#include <cstdlib>

#include "base/text.h"
#include "config/queue_keys.h"

namespace heddle::config {
namespace {

constexpr Ratio kSumTolerance{500'000};  // 0.05%, as in Hadoop
constexpr Ratio kNoMaximum = Ratio::percent(-1);

Result<Ratio> parse_percentage(std::string_view text) {
  if (text.starts_with('[')) {
    return fail("\"{}\": Heddle does not take absolute capacities yet; write a percentage", text);
  }
  if (to_lower(text).ends_with('w') && parse_ratio(text.substr(0, text.size() - 1))) {
    return fail("\"{}\": Heddle does not take weights yet; write a percentage", text);
  }
  if (text.ends_with('%')) {
    text.remove_suffix(1);
  }
  return Ratio{HEDDLE_TRY(parse_ratio(text)).billionths / 100};
}

// Empty if the value is bad.
std::optional<Ratio> read_percentage(Site& site, const std::string& key, Ratio fallback) {
  const auto text = site.text(key);
  const Result<Ratio> share = text ? parse_percentage(*text) : fallback;
  if (!share) {
    site.reject(key, share.error().message);
    return std::nullopt;
  }
  return *share;
}

// False if the value is bad.
bool read_capacity(Site& site, QueueSpec& queue, Ratio fallback) {
  const std::string key = queue_key(queue, "capacity");
  const auto share = read_percentage(site, key, fallback);
  // A stand-in for a bad value must not make the queue's children look wrong.
  queue.unlabelled.capacity = {Capacity::share(share.value_or(Ratio::whole())), site.origin(key)};
  if (share && (*share < Ratio{} || *share > Ratio::whole())) {
    site.reject(key, fmt::format("{} is not between 0 and 100%", to_percent_string(*share)));
    return false;
  }
  return share.has_value();
}

void read_maximum_capacity(Site& site, QueueSpec& queue) {
  const std::string key = queue_key(queue, "maximum-capacity");
  const Ratio share = read_percentage(site, key, kNoMaximum).value_or(kNoMaximum);
  queue.unlabelled.maximum.origin = site.origin(key);
  if (share > Ratio::whole()) {
    site.warn(key, "more than 100% counts as 100%");
  } else if (share >= Ratio{}) {
    queue.unlabelled.maximum.value = Capacity::share(share);
  } else if (share != kNoMaximum) {
    site.reject(key, fmt::format("{} is not between 0 and 100%, or -1", to_percent_string(share)));
  }
}

void read_root_capacities(Site& site, QueueSpec& root) {
  for (const char* setting : {"capacity", "maximum-capacity"}) {
    const std::string key = queue_key(root, setting);
    const Ratio share = parse_percentage(site.text(key, "100")).value_or(Ratio{});
    if (share != Ratio::whole() && share != kNoMaximum) {
      site.warn(key, "this is ignored: the root always has the whole cluster");
    }
  }
  root.unlabelled.capacity.value = Capacity::share(Ratio::whole());
  root.unlabelled.capacity.origin = site.origin(queue_key(root, "capacity"));
  root.unlabelled.maximum.origin = site.origin(queue_key(root, "maximum-capacity"));
}

std::string list_capacities(const QueuePlan& plan, const QueueSpec& parent) {
  constexpr std::size_t kMostListed = 12;
  std::string text;
  for (std::size_t count = 0; const std::size_t child : parent.children) {
    if (++count > kMostListed) {
      return text + ", ...";
    }
    const QueueSpec& queue = plan.queues[child];
    text += fmt::format("{}{} {}", count > 1 ? ", " : "", queue.name,
                        to_percent_string(queue.unlabelled.capacity.value.quotas[kMemory].ratio));
  }
  return text;
}

// Children add up to 100%, or to nothing under a parent that has nothing.
void check_sum(Site& site, const QueuePlan& plan, const QueueSpec& parent) {
  Ratio sum;
  for (const std::size_t child : parent.children) {
    sum.billionths += plan.queues[child].unlabelled.capacity.value.quotas[kMemory].ratio.billionths;
  }
  const bool is_whole = Ratio{std::abs(sum.billionths - Ratio::kScale)} <= kSumTolerance;
  const bool is_nothing = sum <= kSumTolerance;
  const bool zero_is_allowed = site.boolean(queue_key(parent, "allow-zero-capacity-sum"), false);
  if (is_whole && parent.unlabelled.capacity.value.quotas[kMemory].ratio == Ratio{} &&
      !zero_is_allowed) {
    site.reject(queue_key(parent, "queues"),
                fmt::format("{} has no capacity, so its children can have none ({})", parent.path,
                            list_capacities(plan, parent)));
  } else if (!is_whole && !(is_nothing && (zero_is_allowed ||
                                           parent.unlabelled.capacity.value.quotas[kMemory].ratio <=
                                               kSumTolerance))) {
    const Origin listed = site.origin(queue_key(parent, "queues"));
    site.reject(
        {listed.file.empty() ? plan.queues[parent.children[0]].unlabelled.capacity.origin : listed,
         fmt::format("the capacities of the children of {} add up to {}, not 100% ({})",
                     parent.path, to_percent_string(sum), list_capacities(plan, parent))});
  }
}

}  // namespace

void read_capacities(Site& site, QueuePlan& plan) {
  read_root_capacities(site, plan.queues.front());
  for (const QueueSpec& parent : plan.queues) {
    if (parent.is_leaf()) {
      continue;
    }
    // The queue that stands in for a missing list has everything. A listed one starts with nothing.
    const Ratio fallback = site.text(queue_key(parent, "queues")) ? Ratio{} : Ratio::whole();
    bool all_are_good = true;
    for (const std::size_t child : parent.children) {
      all_are_good &= read_capacity(site, plan.queues[child], fallback);
      read_maximum_capacity(site, plan.queues[child]);
    }
    if (all_are_good) {
      check_sum(site, plan, parent);
    }
  }
}

}  // namespace heddle::config
