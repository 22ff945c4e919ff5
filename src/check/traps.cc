#include "check/traps.h"

#include <algorithm>
#include <cmath>

#include "config/queue_keys.h"
#include "model/division.h"
#include "model/rounded_amounts.h"

namespace heddle::check {
namespace {

using scheduler::Ledger;
using scheduler::Membership;

// What Spark asks for by default: 1 GB, and 384 MB of overhead.
constexpr Resources kDriver = Resources::of(1408, 1);

bool is_written(const Origin& origin) { return !origin.file.empty(); }

void find_idle_protection(const QueuePlan& plan, std::vector<Trap>& traps) {
  const std::string_view remedy =
      plan.flavour == Flavour::kFair ? "yarn.scheduler.fair.preemption = true"
                                     : "yarn.resourcemanager.scheduler.monitor.enable = true, with "
                                       "ProportionalCapacityPreemptionPolicy among its policies";
  for (const QueueSpec& queue : plan.queues) {
    const Origin& origin = queue.preemption.is_protected.origin;
    const bool is_inherited =
        queue.parent && plan.queues[*queue.parent].preemption.is_protected.origin == origin;
    if (is_written(origin) && !is_inherited) {
      traps.push_back({TrapKind::kPreemptionOff, queue.path, origin,
                       fmt::format("this changes nothing for {}, because preemption is off for all "
                                   "queues; it is turned on with {}",
                                   queue.path, remedy)});
    }
  }
}

// The first setting that shows that the site wants vcores counted.
std::optional<Origin> reliance_on_vcores(const config::Site& site, const QueuePlan& plan) {
  for (const QueueSpec& queue : plan.queues) {
    if (amounts_of(queue.unlabelled.capacity.value).vcores() > 0) {
      return queue.unlabelled.capacity.origin;
    }
  }
  for (const char* key :
       {"yarn.nodemanager.resource-type.vcores", "yarn.nodemanager.resource.cpu-vcores"}) {
    if (site.is_set(key)) {
      return site.origin(key);
    }
  }
  return std::nullopt;
}

std::string amount_text(const Ledger& ledger, std::size_t type, std::int64_t amount) {
  return describe_rounded(ledger.plan().resource_types, type, amount);
}

// Judges one leaf in one partition.
class LeafJudge {
 public:
  LeafJudge(Ledger& ledger, const std::string& label, std::size_t leaf)
      : ledger_(ledger),
        plan_(ledger.plan()),
        label_(label),
        leaf_(leaf),
        queue_(plan_.queues[leaf]),
        limits_(ledger.account(leaf).limits) {}

  // It starts one driver in the ledger, and asks for a second.
  std::optional<Trap> one_driver() {
    const Resources size = ledger_.measure().normalize(kDriver, queue_.maximum_allocation.value);
    // A queue that has no room at all is closed on purpose.
    if (label_ != queue_.default_label || has_no_capacity(leaf_) ||
        limits_.maximum.memory_mb() == 0) {
      return std::nullopt;
    }
    if (!ledger_.has_room(leaf_, size * 2, false)) {
      return too_small_for_two(size);
    }
    const Membership first{.member = {.slot = 0}, .leaf = leaf_};
    const Membership second{.member = {.slot = 1}, .leaf = leaf_};
    const Usage driver{.used = size, .masters = size};
    ledger_.charge(first, [&](Usage& usage) { usage.add(driver); });
    const auto refusal = ledger_.check_master(first, "", size);
    const bool admits_others = ledger_.admits_master(second, size);
    ledger_.charge(first, [&](Usage& usage) { usage.add(driver, -1); });
    if (!refusal) {
      return std::nullopt;
    }
    const auto& [type, held, allowed] = refusal->excess;
    const std::string remedy =
        refusal->sufficient_share
            ? fmt::format("two would start with {}", to_string(*refusal->sufficient_share))
            : "no share is enough for two: the queue must be larger";
    return trap(
        TrapKind::kOneDriver, refusal->share.origin,
        fmt::format("{} can start only one driver of {}{}, because {} may hold {} ({} of "
                    "{}); {}",
                    place(), amount_text(ledger_, type, held),
                    admits_others ? " for each user" : "",
                    refusal->user ? "one user's masters" : "masters",
                    amount_text(ledger_, type, allowed), to_percent_string(refusal->share.value),
                    amount_text(ledger_, type, refusal->base), remedy));
  }

  [[nodiscard]] std::optional<Trap> unreachable_maximum() const {
    const auto& [factor, origin] = queue_.user_limit_factor;
    // Whoever sets a factor and no maximum means the factor to be the limit.
    const bool is_meant = is_written(origin) && !is_written(queue_.in(label_).maximum.origin);
    if (!limits_.user_ceiling || is_meant) {
      return std::nullopt;
    }
    // A user's last container may pass the limit.
    const scheduler::Measure& measure = ledger_.measure();
    if (ledger_.share(*limits_.user_ceiling + measure.minimum()) >=
        ledger_.share(limits_.maximum)) {
      return std::nullopt;
    }
    const std::size_t type = measure.dominant_type(limits_.maximum, ledger_.total());
    const Resources base = max_each(limits_.guarantee, measure.minimum());
    const double enough = ledger_.share(limits_.maximum) / ledger_.share(base);
    constexpr double kRoundingNoise = 1e-9;
    return trap(TrapKind::kUnreachableMaximum, origin,
                fmt::format("{} may grow to {}, but one user stops at {} ({} times its guarantee); "
                            "one would reach it with {}, or with -1",
                            place(), amount_text(ledger_, type, limits_.maximum[type]),
                            amount_text(ledger_, type, (*limits_.user_ceiling)[type]),
                            to_string(*factor), std::ceil((enough * 100) - kRoundingNoise) / 100));
  }

  [[nodiscard]] std::optional<Trap> label_without_capacity() const {
    // By default every queue has access, which says nothing of what its author meant.
    const bool is_wanted =
        is_written(queue_.accessible_labels.origin) || queue_.default_label == label_;
    if (label_.empty() || !is_wanted || !has_no_capacity(leaf_)) {
      return std::nullopt;
    }
    std::size_t highest = leaf_;
    for (const std::size_t queue : plan_.lineage(leaf_)) {
      highest = queue != scheduler::kRootQueue && has_no_capacity(queue) ? queue : highest;
    }
    const Origin& capacity = plan_.queues[highest].in(label_).capacity.origin;
    const std::string key =
        config::queue_key(plan_.queues[highest], config::label_prefix(label_) + "capacity");
    return trap(TrapKind::kLabelWithoutCapacity,
                is_written(capacity) ? capacity : queue_.accessible_labels.origin,
                fmt::format("{} has access to {} and no capacity there, so it is served last and "
                            "can start only one master there; set {}",
                            queue_.path, label_, key));
  }

 private:
  [[nodiscard]] Trap too_small_for_two(const Resources& driver) const {
    return trap(TrapKind::kOneDriver, queue_.in(label_).maximum.origin,
                fmt::format("{} can start {} driver of {}, because its maximum is {}", place(),
                            ledger_.has_room(leaf_, driver, false) ? "only one" : "no",
                            plan_.resource_types.describe(driver),
                            describe_rounded(plan_.resource_types, limits_.maximum)));
  }

  [[nodiscard]] bool has_no_capacity(std::size_t queue) const {
    return plan_.flavour == Flavour::kCapacity &&
           ledger_.account(queue).limits.guarantee == Resources();
  }

  [[nodiscard]] std::string place() const {
    return label_.empty() ? queue_.path : fmt::format("{} in {}", queue_.path, label_);
  }

  [[nodiscard]] Trap trap(TrapKind kind, const Origin& origin, std::string text) const {
    return {kind, queue_.path, origin, std::move(text)};
  }

  Ledger& ledger_;
  const QueuePlan& plan_;
  const std::string& label_;
  std::size_t leaf_;
  const QueueSpec& queue_;
  const scheduler::QueueLimits& limits_;
};

}  // namespace

void find_cluster_traps(const config::Site& site, const QueuePlan& plan, std::vector<Trap>& traps) {
  if (!plan.preemption.enabled) {
    find_idle_protection(plan, traps);
  }
  if (const auto origin = reliance_on_vcores(site, plan);
      origin && plan.calculator == Calculator::kMemoryOnly) {
    traps.push_back({TrapKind::kUncountedVcores, "", *origin,
                     fmt::format("containers are placed by memory alone, so a node takes more than "
                                 "its vcores; the Capacity Scheduler counts them with {} = "
                                 "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator",
                                 config::global_key("resource-calculator"))});
  }
}

void find_partition_traps(Ledger idle, const std::string& label, std::vector<Trap>& traps) {
  const std::vector<QueueSpec>& queues = idle.plan().queues;
  for (std::size_t index = 0; index < queues.size(); ++index) {
    if (!queues[index].is_leaf() || queues[index].stopped || !queues[index].can_access(label)) {
      continue;
    }
    LeafJudge judge(idle, label, index);
    for (const auto& found :
         {judge.one_driver(), judge.unreachable_maximum(), judge.label_without_capacity()}) {
      if (found) {
        traps.push_back(*found);
      }
    }
  }
}

}  // namespace heddle::check
