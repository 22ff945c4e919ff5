#include "advice/waits.h"

#include <algorithm>
#include <cctype>
#include <map>

#include "advice/knob.h"
#include "base/text.h"
#include "model/rounded_amounts.h"

namespace heddle::advice {
namespace {

constexpr std::size_t kMostReportBytes = 300;

std::string as_sentence(std::string clause) {
  if (clause.starts_with("root")) {
    return "Queue " + clause + ".";
  }
  clause.front() = static_cast<char>(std::toupper(static_cast<unsigned char>(clause.front())));
  return clause + ".";
}

std::string summarise(const cluster::Cluster& cluster, const scheduler::Ask& ask) {
  const scheduler::Scheduler& scheduler = cluster.scheduler();
  const std::string& label = scheduler.pools()[ask.pool].label;
  const std::string what = ask.is_for_master ? "its master"
                           : ask.grows       ? "a container to grow"
                                             : counted(ask.wanted, "container");
  return fmt::format("{} has waited {} for {} ({}){}.",
                     to_string(scheduler.applications()[ask.application].spec.id),
                     describe(cluster.now().instant - ask.unserved_since), what,
                     scheduler.plan().resource_types.describe(ask.size),
                     label.empty() ? "" : " in partition " + label);
}

std::optional<scheduler::UnhealthyNodes> count_unhealthy(const cluster::Cluster& cluster,
                                                         scheduler::AskRef ask) {
  const std::vector<const cluster::Node*> nodes = unhealthy_nodes_for(cluster, ask);
  if (nodes.empty()) {
    return std::nullopt;
  }
  const cluster::NodeStatus& first = nodes.front()->status;
  scheduler::UnhealthyNodes fact{.count = nodes.size(),
                                 .first = first.address->id,
                                 .report = keep_tail(first.health.report, kMostReportBytes)};
  for (const cluster::Node* node : nodes) {
    fact.size += node->status.capacity;
  }
  return fact;
}

std::vector<Limit> list_limits(const Live& live, const scheduler::Ask& ask,
                               const scheduler::Obstacles& obstacles) {
  const scheduler::Scheduler& scheduler = live.cluster.scheduler();
  const QueuePlan& plan = scheduler.plan();
  const ResourceTypes& types = plan.resource_types;
  const std::string& label = scheduler.pools()[ask.pool].label;
  std::vector<Limit> limits;
  for (scheduler::Refusal refusal : obstacles.refusals) {
    // The remedy allows for those that are ahead, which this figure does not.
    if (auto* masters = std::get_if<scheduler::MasterShareReached>(&refusal)) {
      masters->sufficient_share.reset();
    }
    limits.push_back(
        {name_of(refusal), as_sentence(describe(refusal, label, types)), settings_behind(refusal)});
  }
  for (const scheduler::Circumstance& fact : obstacles.circumstances) {
    limits.push_back({name_of(fact), as_sentence(describe(fact, types)),
                      settings_behind(fact, plan.flavour, live.site)});
  }
  if (const auto& note = obstacles.preemption) {
    limits.push_back({name_of(*note), as_sentence(describe(*note, types)),
                      settings_behind(*note, plan.flavour)});
  }
  if (!obstacles.lacks_room) {
    const Resources idle = max_each(scheduler.nodes().zone(ask.pool).free(), {});
    const std::string clause = fmt::format("{} has {} idle", scheduler::describe_partition(label),
                                           describe_rounded(types, kMemory, idle.memory_mb()));
    limits.push_back({.reason = "idle", .text = as_sentence(clause)});
  }
  return limits;
}

}  // namespace

std::vector<scheduler::AskRef> wanted_asks(const scheduler::Scheduler& scheduler,
                                           scheduler::AppRef application) {
  std::vector<scheduler::AskRef> wanted;
  for (const auto& [key, ask] : scheduler.applications()[application].asks) {
    if (scheduler.asks()[ask].wanted > 0) {
      wanted.push_back(ask);
    }
  }
  return wanted;
}

Wait explain_wait(const Live& live, scheduler::AskRef ask) {
  const scheduler::Scheduler& scheduler = live.cluster.scheduler();
  const scheduler::Ask& wanted = scheduler.asks()[ask];
  scheduler::Obstacles obstacles = find_obstacles(scheduler, ask, live.cluster.now().instant);
  if (auto unhealthy = count_unhealthy(live.cluster, ask)) {
    obstacles.circumstances.emplace_back(*std::move(unhealthy));
  }
  return {.application = scheduler.applications()[wanted.application].spec.id,
          .ask = ask,
          .is_for_master = wanted.is_for_master,
          .never_fits = obstacles.never_fits,
          .summary = summarise(live.cluster, wanted),
          .limits = list_limits(live, wanted, obstacles),
          .remedy = find_remedy(live, ask)};
}

void explain_samples(const Live& live, const std::vector<scheduler::AskRef>& asks,
                     const cluster::Requester& asker, Answer& answer) {
  const scheduler::Scheduler& scheduler = live.cluster.scheduler();
  struct Kind {
    std::int64_t count = 0;
    std::optional<std::pair<scheduler::AppRank, scheduler::AskRef>> first;
  };
  using Key = std::pair<scheduler::QueueIndex, std::string_view>;
  std::map<Key, Kind> kinds;
  for (const scheduler::AskRef ref : asks) {
    const scheduler::Ask& ask = scheduler.asks()[ref];
    const scheduler::Application& application = scheduler.applications()[ask.application];
    const scheduler::Refusal refusal = scheduler.explain_ask(ask, live.cluster.now().instant);
    Kind& kind = kinds[{application.user.leaf, name_of(refusal)}];
    ++kind.count;
    if (live.cluster.may_view(*live.cluster.find(application.spec.id), asker) &&
        (!kind.first || application.rank < kind.first->first)) {
      kind.first = {application.rank, ref};
    }
  }
  std::vector<std::pair<Key, Kind>> shown(kinds.begin(), kinds.end());
  std::ranges::sort(shown, {},
                    [](const auto& one) { return std::pair(-one.second.count, one.first); });
  shown.resize(std::min(shown.size(), kMostWaits));
  for (const auto& [key, kind] : shown) {
    const std::string& queue = scheduler.plan().queues[key.first].path;
    if (!kind.first) {
      answer.notes.push_back(fmt::format("In {}, {} that you may not view: held by {}.", queue,
                                         counted(kind.count, "application"), key.second));
      continue;
    }
    answer.waits.push_back(explain_wait(live, kind.first->second));
    if (kind.count > 1) {
      answer.notes.push_back(fmt::format("In {}, {} applications wait for the same reason as {}.",
                                         queue, kind.count,
                                         to_string(answer.waits.back().application)));
    }
  }
  if (kinds.size() > shown.size()) {
    answer.notes.push_back(fmt::format("Not shown: {} of applications. Ask about a smaller queue.",
                                       counted(kinds.size() - shown.size(), "smaller group")));
  }
}

}  // namespace heddle::advice
