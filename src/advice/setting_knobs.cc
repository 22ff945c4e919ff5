// The changes to the configuration that may let a request start.

#include <absl/strings/str_join.h>

#include <algorithm>
#include <cmath>

#include "advice/knob.h"
#include "advice/settings.h"
#include "config/fair/edits.h"
#include "config/preemption.h"
#include "config/queue_keys.h"

namespace heddle::advice {
namespace {

using scheduler::QueueIndex;

constexpr std::int64_t kOnePercent = Ratio::percent(1).billionths;
constexpr std::int64_t kOneTenth = Ratio::percent(10).billionths;
constexpr std::int64_t kHighestLevel = 1'000'000;

std::int64_t next_percent(Ratio now) { return (now.billionths / kOnePercent) + 1; }

// `maximum` with each of its figures raised to `needed`, if it is less, and the others as they are.
std::string raised_maximum(const Capacity& maximum, const Resources& effective,
                           const Resources& needed, const QueuePlan& plan) {
  const bool is_fair = plan.flavour == Flavour::kFair;
  const bool is_vector = maximum.text.starts_with('[');
  const Quota::Form percent = is_fair ? Quota::Form::kClusterShare : Quota::Form::kShare;
  const std::size_t counted = scheduler::Measure(plan).counted_types();
  std::vector<std::string> figures;
  for (std::size_t type = 0; type < plan.resource_types.size(); ++type) {
    const Quota& quota = maximum.quotas[type];
    const std::string& name =
        type == kMemory && is_vector ? "memory" : plan.resource_types[type].name;
    const bool binds = type < counted || (type == kVcores && maximum.binds_vcores);
    const std::int64_t now = quota.form == Quota::Form::kAmount ? quota.amount : effective[type];
    if (quota.form != Quota::Form::kAmount && quota.ratio == Ratio::whole() && !is_fair) {
      continue;
    }
    if (quota.form == percent && (!binds || needed[type] <= now || quota.ratio == Ratio::whole())) {
      figures.push_back(fmt::format("{}={}", name, to_percent_string(quota.ratio)));
    } else {
      figures.push_back(fmt::format("{}={}{}", name, binds ? std::max(now, needed[type]) : now,
                                    type > kVcores ? plan.resource_types[type].units : ""));
    }
  }
  return is_vector ? "[" + absl::StrJoin(figures, ",") + "]" : absl::StrJoin(figures, ", ");
}

class SettingKnobs {
 public:
  SettingKnobs(const Live& live, scheduler::AskRef ask)
      : site_(live.site),
        scheduler_(live.cluster.scheduler()),
        plan_(scheduler_.plan()),
        ask_(scheduler_.asks()[ask]),
        application_(scheduler_.applications()[ask_.application]),
        leaf_(plan_.queues[application_.user.leaf]),
        pool_(scheduler_.pools()[ask_.pool]) {}

  Knobs gather(const scheduler::Obstacles& obstacles) && {
    for (const scheduler::Refusal& refusal : obstacles.refusals) {
      std::visit([this](const auto& kind) { this->loosen(kind); }, refusal);
    }
    for (const scheduler::Circumstance& circumstance : obstacles.circumstances) {
      std::visit([this](const auto& kind) { this->loosen(kind); }, circumstance);
    }
    if (obstacles.preemption) {
      std::visit([this](const auto& kind) { this->loosen(kind); }, *obstacles.preemption);
    }
    return std::move(knobs_);
  }

 private:
  [[nodiscard]] bool is_fair() const { return plan_.flavour == Flavour::kFair; }

  // The key that changes this queue and no other, as far as there is one.
  [[nodiscard]] std::string own_key(const QueueSpec& queue, const Origin& origin,
                                    const std::string& setting, const char* element = "") const {
    if (is_fair()) {
      return config::fair::queue_element_key(queue.path, element);
    }
    const bool is_for_all = origin.key == config::global_key(setting);
    return is_for_all && !queue.is_on_demand ? config::queue_key(queue, setting) : origin.key;
  }

  // Null if only a trial has it.
  [[nodiscard]] const QueueSpec* find_queue(const std::string& path) const {
    const auto index = scheduler_.queue_names().find(path);
    return index ? &plan_.queues[*index] : nullptr;
  }

  void add(const std::string& key, const Setting& now, std::int64_t least, std::int64_t most,
           std::function<std::string(std::int64_t)> value_at) {
    knobs_.push_back({key, least, most, [key, now, value = std::move(value_at)](auto level) {
                        return Changes{SetKey{key, value(level), now}};
                      }});
  }

  void add(const std::string& key, const Setting& now, const std::string& value) {
    add(key, now, 0, 0, [value](std::int64_t) { return value; });
  }

  void loosen(const auto& /*other*/) {}

  void loosen(const scheduler::ParallelLimitReached& refusal) {
    const Origin& origin = refusal.limit.origin;
    const std::string& user = application_.spec.user;
    const std::string setting = "max-parallel-apps";
    std::string key = is_fair() ? config::fair::user_element_key(user, "maxRunningApps")
                                : config::global_key(fmt::format("user.{}.{}", user, setting));
    if (const QueueSpec* queue = find_queue(refusal.subject)) {
      key = own_key(*queue, origin, setting, "maxRunningApps");
    }
    add(key, settings_behind(refusal).front(), refusal.limit.value + 1,
        static_cast<std::int64_t>(scheduler_.applications().size()),
        [](std::int64_t count) { return std::to_string(count); });
  }

  void loosen(const scheduler::MasterShareReached& refusal) {
    const std::string key =
        own_key(leaf_, refusal.share.origin, "maximum-am-resource-percent", "maxAMShare");
    // Past 100%, a Fair queue can go without the limit.
    add(key, settings_behind(refusal).front(), next_percent(refusal.share.value),
        is_fair() ? 101 : 100, [](std::int64_t percent) {
          return percent > 100 ? "-1" : to_string(Ratio::percent(percent));
        });
    if (!is_fair()) {
      raise_user_limits();
      raise_guarantees();
    }
  }

  void loosen(const scheduler::UserLimitReached& refusal) {
    if (refusal.sharers) {
      raise_minimum_user_share();
    }
    raise_user_limits();
  }

  void raise_user_limits() {
    const auto& [factor, origin] = leaf_.user_limit_factor;
    const double share = pool_.ledger.account(application_.user.leaf).limits.guaranteed_share;
    if (factor && share > 0) {
      // Enough for one user to hold the whole partition.
      const double enough =
          10 * (1 + (1 / share)) / std::min(application_.user.weight.to_double(), 1.0);
      add(own_key(leaf_, origin, "user-limit-factor"), {to_string(*factor), origin},
          (factor->billionths / kOneTenth) + 1,
          std::llround(std::min(enough, static_cast<double>(kHighestLevel))),
          [](std::int64_t tenths) { return to_string(Ratio{tenths * kOneTenth}); });
    }
    raise_minimum_user_share();
  }

  void raise_minimum_user_share() {
    const auto& [share, origin] = leaf_.minimum_user_share;
    add(own_key(leaf_, origin, "minimum-user-limit-percent"),
        {to_string(Ratio{share.billionths * 100}), origin}, next_percent(share), 100,
        [](std::int64_t percent) { return std::to_string(percent); });
  }

  void loosen(const scheduler::HeldBehind& refusal) { loosen(refusal.cause); }

  void loosen(const scheduler::QueueMaximumReached& refusal) {
    const QueueSpec& queue = plan_.queues[scheduler_.queue_names().find(refusal.queue).value()];
    const Capacity& maximum = queue.in(pool_.label).maximum.value;
    std::string key = own_key(queue, refusal.setting.origin, "maximum-capacity", "maxResources");
    const auto of_parent = maximum.ratio_as(Quota::Form::kShare);
    const auto of_cluster = maximum.ratio_as(Quota::Form::kClusterShare);
    if (!of_parent && !of_cluster) {
      raise_figures(queue, key, refusal.setting);
      return;
    }
    const char* prefix = of_cluster && !is_fair() ? "c:" : "";
    const char* suffix = of_cluster ? "%" : "";
    add(key, refusal.setting, next_percent(of_parent ? *of_parent : *of_cluster), 100,
        [=](std::int64_t percent) { return fmt::format("{}{}{}", prefix, percent, suffix); });
  }

  // A level is room for one more container of the ask.
  void raise_figures(const QueueSpec& queue, const std::string& key, const Setting& now) {
    const scheduler::Account& account =
        pool_.ledger.account(scheduler_.queue_names().find(queue.path).value());
    const double containers =
        pool_.ledger.share(account.usage.pending) / pool_.ledger.share(ask_.size);
    const std::int64_t most = std::isfinite(containers) ? std::llround(containers) : 0;
    add(key, now, 1, std::min(std::max(most, account.usage.pending_containers) + 1, kHighestLevel),
        [&plan = plan_, &maximum = queue.in(pool_.label).maximum.value, &account,
         size = ask_.size](std::int64_t level) {
          return raised_maximum(maximum, account.limits.maximum,
                                account.usage.used + (size * level), plan);
        });
  }

  void loosen(const scheduler::LabelNotAccessible& /*refusal*/) {
    Changes changes;
    for (const QueueIndex index : plan_.lineage(application_.user.leaf)) {
      const auto& [labels, origin] = plan_.queues[index].accessible_labels;
      const auto is_same = [&](const Change& one) {
        return std::get<SetKey>(one).key == origin.key;
      };
      if (!plan_.queues[index].can_access(pool_.label) && std::ranges::none_of(changes, is_same)) {
        std::set<std::string> more = *labels;
        more.insert(pool_.label);
        changes.emplace_back(
            SetKey{origin.key, absl::StrJoin(more, ","), {absl::StrJoin(*labels, ","), origin}});
      }
    }
    knobs_.push_back({"labels", 0, 0, [changes](std::int64_t) { return changes; }});
  }

  void loosen(const scheduler::PreemptionIsOff& fact) {
    using Cause = scheduler::PreemptionIsOff::Cause;
    for (const Setting& now : settings_behind(fact, plan_.flavour, site_)) {
      if (now.origin.key == config::kMonitorPoliciesKey) {
        add(now.origin.key, now, now.value + ",ProportionalCapacityPreemptionPolicy");
      } else if (fact.cause == Cause::kNoTimeout) {
        add(now.origin.key, now, "60");
      } else {
        add(now.origin.key, now, fact.cause == Cause::kDisabled ? "true" : "false");
      }
    }
  }

  // A Fair queue cannot give up what its parent protects, so it is the parent that must.
  void loosen(const scheduler::OnlyProtectedRoom& note) {
    const Setting now = settings_behind(note, plan_.flavour).front();
    const QueueSpec* queue = find_queue(note.queue);
    if (!is_fair()) {
      add(queue->is_on_demand ? note.origin.key : config::queue_key(*queue, "disable_preemption"),
          now, "false");
      return;
    }
    while (queue->parent &&
           plan_.queues[*queue->parent].preemption.is_protected.origin == note.origin) {
      queue = &plan_.queues[*queue->parent];
    }
    add(config::fair::queue_element_key(queue->path, "allowPreemptionFrom"), now, "true");
  }

  void loosen(const scheduler::BeyondGuarantee& /*note*/) {
    if (!is_fair()) {
      raise_guarantees();
    }
  }

  void raise_guarantees() {
    for (const QueueIndex index : plan_.lineage(application_.user.leaf)) {
      const QueueSpec& queue = plan_.queues[index];
      if (!queue.parent || queue.is_on_demand) {
        continue;
      }
      const Capacity& capacity = queue.in(pool_.label).capacity.value;
      if (const auto weight = capacity.ratio_as(Quota::Form::kWeight)) {
        add(capacity_key(queue), capacity_now(queue), (weight->billionths / Ratio::kScale) + 1,
            kHighestLevel, [](std::int64_t level) { return fmt::format("{}w", level); });
      } else if (const auto share = capacity.ratio_as(Quota::Form::kShare)) {
        take_from_sibling(queue, *share);
      }
    }
  }

  [[nodiscard]] std::string capacity_key(const QueueSpec& queue) const {
    return config::queue_key(queue, config::label_prefix(pool_.label) + "capacity");
  }

  [[nodiscard]] Setting capacity_now(const QueueSpec& queue) const {
    return setting_of(site_, capacity_key(queue), "0");
  }

  // Percentages must still add up, so the largest sibling gives what the queue gains.
  void take_from_sibling(const QueueSpec& queue, Ratio own) {
    const QueueSpec* donor = nullptr;
    Ratio largest;
    for (const QueueIndex index : plan_.queues[*queue.parent].children) {
      const QueueSpec& sibling = plan_.queues[index];
      const auto share = sibling.in(pool_.label).capacity.value.ratio_as(Quota::Form::kShare);
      if (&sibling != &queue && !sibling.is_on_demand && share > largest) {
        donor = &sibling;
        largest = *share;
      }
    }
    if (donor == nullptr) {
      return;
    }
    const SetKey gain{.key = capacity_key(queue), .now = capacity_now(queue)};
    const SetKey loss{.key = capacity_key(*donor), .now = capacity_now(*donor)};
    const auto moved = [](SetKey change, Ratio from, std::int64_t points) {
      change.value = to_string(Ratio{(from.billionths + (points * kOnePercent)) * 100});
      return change;
    };
    // The donor keeps a point, as a parent with none may have no children with any.
    knobs_.push_back(
        {gain.key, 1, (largest.billionths / kOnePercent) - 1, [=](std::int64_t points) {
           return Changes{moved(gain, own, points), moved(loss, largest, -points)};
         }});
  }

  const config::Site& site_;
  const scheduler::Scheduler& scheduler_;
  const QueuePlan& plan_;
  const scheduler::Ask& ask_;
  const scheduler::Application& application_;
  const QueueSpec& leaf_;
  const scheduler::Pool& pool_;
  Knobs knobs_;
};

}  // namespace

Knobs setting_knobs(const Live& live, scheduler::AskRef ask,
                    const scheduler::Obstacles& obstacles) {
  return SettingKnobs(live, ask).gather(obstacles);
}

}  // namespace heddle::advice
