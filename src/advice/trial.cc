#include "advice/trial.h"

#include <algorithm>
#include <iterator>

#include "advice/proposal.h"
#include "base/text.h"
#include "config/queues.h"

namespace heddle::advice {
namespace {

// The clock moves in steps of at least this part of the longest wait.
constexpr std::int64_t kStepsOfAWait = 32;

cluster::Requester administrator() { return {.is_administrator = true}; }

// A cluster that has done nothing for this long will do nothing more.
Duration longest_wait(const QueuePlan& plan) {
  const PreemptionPlan& preemption = plan.preemption;
  const Duration locality = (2 * plan.locality_delay.heartbeat_interval);
  if (!preemption.enabled) {
    return locality + (2 * scheduler::kReviewInterval);
  }
  Duration starvation{};
  for (const QueueSpec& queue : plan.queues) {
    starvation = std::max({starvation, queue.preemption.minimum_timeout.value_or(Duration()),
                           queue.preemption.fair_share_timeout.value_or(Duration())});
  }
  // A timeout of years means "never".
  starvation = std::min<Duration>(starvation, std::chrono::hours(24));
  const Duration warning =
      std::max(preemption.wait_before_kill,
               preemption.balances ? preemption.wait_before_balancing_kill : Duration());
  const Duration priority =
      preemption.by_priority ? preemption.wait_before_priority_claim : Duration();
  const Duration needed = locality + starvation + priority + warning + (3 * preemption.interval);
  return needed + (needed / 4);  // for the steps' coarseness
}

}  // namespace

bool Trial::refresh(config::Site& site) {
  const std::vector<std::string> busy = cluster().busy_leaves();
  std::optional<QueuePlan> plan =
      config::read_queue_plan(site, live_.configured.get(), {busy.begin(), busy.end()});
  if (!plan) {
    return false;
  }
  const Result<> adopted =
      stage_.cluster().replan(std::make_shared<const QueuePlan>(*std::move(plan)));
  for (std::string& cause : split_list(adopted ? "" : adopted.error().message, '\n')) {
    site.reject({{}, std::move(cause)});
  }
  return adopted.has_value();
}

bool Trial::apply(const Changes& changes) {
  Proposal proposal;
  for (const Change& change : changes) {
    if (const auto* edit = std::get_if<SetKey>(&change)) {
      proposal.edits.emplace_back(edit->key, edit->value);
    }
  }
  if (!proposal.edits.empty()) {
    if (config::Site site = proposed_site(live_, proposal); !refresh(site)) {
      return false;
    }
  }
  return std::ranges::all_of(changes, [this](const Change& change) {
    return std::visit([&](const auto& kind) { return this->apply(kind); }, change);
  });
}

bool Trial::apply(const AddNodes& change) {
  for (std::int64_t number = 0; number < change.count; ++number) {
    // No real host has a space in its name.
    const std::string host = change.host.empty() ? fmt::format("new node {}", number) : change.host;
    stage_.cluster().register_node({.id = {host, static_cast<std::int32_t>(number + 1)},
                                    .rack = change.rack.empty() ? "/new rack" : change.rack,
                                    .capacity = change.size,
                                    .label = change.label});
  }
  return true;
}

bool Trial::apply(const ResizeNode& change) {
  NodeSize size;
  std::ranges::copy(change.size.amounts, size.amounts.begin());
  return stage_.cluster().resize_nodes({{change.node, size}}).has_value();
}

bool Trial::apply(const HealNode& change) {
  const cluster::NodeStatus status = cluster().find(change.node)->status;
  stage_.cluster().register_node({.id = change.node,
                                  .rack = status.address->rack,
                                  .capacity = status.capacity,
                                  .label = status.label});
  return true;
}

bool Trial::apply(const SetPriority& change) {
  return stage_.cluster().set_priority(change.application, change.priority, administrator()) ==
         change.priority;
}

bool Trial::apply(const EndApplication& change) {
  return stage_.cluster().kill(change.application, administrator(), "").has_value();
}

bool Trial::settle() {
  const std::size_t containers = cluster().scheduler().containers().size();
  sim::Stage::Happenings news = stage_.settle();
  std::ranges::move(news.preempted, std::back_inserter(happenings_.preempted));
  std::ranges::copy(news.stopped, std::back_inserter(happenings_.stopped));
  return !news.stopped.empty() || cluster().scheduler().containers().size() != containers;
}

std::optional<Duration> Trial::run(const std::function<bool()>& is_done) {
  const Duration patience = longest_wait(cluster().scheduler().plan());
  const Instant start = stage_.now();
  for (Instant last_stirred = start;;) {
    if (settle()) {
      last_stirred = stage_.now();
    }
    if (is_done()) {
      return stage_.now() - start;
    }
    const std::optional<Instant> next = cluster().scheduler().next_deadline();
    if (!next || std::max(*next, stage_.now()) > last_stirred + patience ||
        live_.is_out_of_time()) {
      return std::nullopt;
    }
    stage_.move_to(std::max(*next, stage_.now() + (patience / kStepsOfAWait)));
  }
}

}  // namespace heddle::advice
