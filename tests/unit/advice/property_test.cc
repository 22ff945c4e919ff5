// Advice is followed in a cluster that did not give it, and must come true.

#include <chrono>

#include "advice/forecast.h"
#include "advice/why.h"
#include "advice/world.h"
#include "base/text.h"

namespace heddle::advice {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t kWorlds = 150;

// Whether the ask gets a container within `patience` of the changes, in that seed's world.
bool is_served(std::uint64_t seed, const Wait& wait, const Changes& changes, Duration patience) {
  const std::unique_ptr<World> world = random_world(seed);
  const auto& asks = world->cluster().scheduler().asks();
  const std::int32_t wanted = asks[wait.ask].wanted;
  const AttemptId attempt = world->cluster().find(wait.application)->attempt().id;
  if (!world->apply(changes)) {
    return false;
  }
  const auto has_more = [&] { return !asks.contains(wait.ask) || asks[wait.ask].wanted < wanted; };
  for (world->wait(); !has_more() && patience > 0s; patience -= 1s) {
    world->wait(1s);
  }
  return has_more() && world->cluster().find(wait.application)->attempt().id == attempt;
}

std::vector<Answer> answers_in(const World& world) {
  std::vector<Answer> answers;
  const auto& applications = world.cluster().scheduler().applications();
  for (const scheduler::AppRef ref : applications.handles()) {
    answers.push_back(
        explain(world.live(), {.name = to_string(applications[ref].spec.id)}).value());
  }
  return answers;
}

// The same change with its whole number one lower.
std::optional<Changes> one_step_less(const Changes& changes) {
  const auto* edit = changes.size() == 1 ? std::get_if<SetKey>(&changes.front()) : nullptr;
  const auto* nodes = changes.size() == 1 ? std::get_if<AddNodes>(&changes.front()) : nullptr;
  if (nodes != nullptr) {
    AddNodes fewer = *nodes;
    --fewer.count;
    return Changes{fewer};
  }
  if (edit != nullptr && edit->key.ends_with("am-resource-percent")) {
    return Changes{SetKey{edit->key, std::to_string(std::stod(edit->value) - 0.01), {}}};
  }
  if (const auto number = edit != nullptr ? parse_number<int>(edit->value) : std::nullopt;
      number > 0 && !edit->key.ends_with("Timeout")) {
    return Changes{SetKey{edit->key, std::to_string(*number - 1), {}}};
  }
  return std::nullopt;
}

void expect_remedy_to_hold(std::uint64_t seed, const Wait& wait) {
  const auto& [changes, delay, is_least] = *wait.remedy;
  EXPECT_TRUE(is_served(seed, wait, changes, delay + 10s));
  if (const auto less = one_step_less(changes)) {
    EXPECT_FALSE(is_served(seed, wait, *less, 30s));
  }
  if (wait.never_fits) {
    EXPECT_FALSE(std::ranges::all_of(changes, [](const Change& change) {
      return std::holds_alternative<EndApplication>(change);
    }));
  }
}

TEST(AdviceProperty, EveryWaitHasARemedyThatLetsItStartAndLessWouldNot) {
  std::set<std::string_view> reasons;
  std::set<std::size_t> kinds_of_change;
  for (std::uint64_t seed = 1; seed <= kWorlds; ++seed) {
    const std::unique_ptr<World> world = random_world(seed);
    for (const Answer& answer : answers_in(*world)) {
      for (const Wait& wait : answer.waits) {
        SCOPED_TRACE(fmt::format("seed {}\n{}", seed, to_text(answer)));
        EXPECT_TRUE(wait.remedy);
        if (!wait.remedy) {
          continue;
        }
        expect_remedy_to_hold(seed, wait);
        for (const Limit& limit : wait.limits) {
          reasons.insert(limit.reason);
        }
        for (const Change& change : wait.remedy->changes) {
          kinds_of_change.insert(change.index());
        }
      }
    }
  }
  EXPECT_EQ(kinds_of_change.size(), std::variant_size_v<Change>);
  EXPECT_THAT(reasons, testing::IsSupersetOf<std::string_view>(
                           {"no_nodes", "label_access", "parallel_limit", "master_limit",
                            "user_limit", "queue_maximum", "held_behind", "no_node_large_enough",
                            "no_room", "locality", "blacklist", "fragmentation", "no_allowed_node",
                            "applications_ahead", "queues_ahead", "other_partition",
                            "unhealthy_nodes", "preemption_off", "beyond_guarantee"}));
}

TEST(AdviceProperty, ARefreshDoesWhatItsPlanSaid) {
  std::size_t starts = 0;
  std::size_t victims = 0;
  for (std::uint64_t seed = 1; seed <= kWorlds; ++seed) {
    SCOPED_TRACE(seed);
    const std::unique_ptr<World> world = random_world(seed);
    const scheduler::Scheduler& scheduler = world->cluster().scheduler();
    const Keys edits = random_edits(seed, scheduler.plan().flavour == Flavour::kFair);
    const Forecast plan = forecast(world->live(), {.edits = {edits.begin(), edits.end()}}, {});
    const cluster::Cluster before = world->cluster();
    world->stopped.clear();

    ASSERT_EQ(world->refresh(edits), plan.errors.empty());
    if (!plan.errors.empty()) {
      continue;
    }
    world->wait();
    for (const QueueChange& queue : plan.queues) {
      const auto& ledger = scheduler.pools()[scheduler.find_pool(queue.label).value()].ledger;
      const auto& limits = ledger.account(scheduler.queue_names().find(queue.path).value()).limits;
      EXPECT_TRUE(!queue.after || *queue.after == Bounds(limits.guarantee, limits.maximum));
    }
    world->wait(5min);

    std::map<ApplicationId, std::int64_t> planned;
    std::map<ApplicationId, std::int64_t> served;
    for (const Start& start : plan.starts) {
      planned[start.application] = start.containers;
    }
    for (const scheduler::AppRef ref : before.scheduler().applications().handles()) {
      const scheduler::Application& then = before.scheduler().applications()[ref];
      const ApplicationId& id = then.spec.id;
      if (world->cluster().find(id)->attempt().id == before.find(id)->attempt().id &&
          world->pending(id) < then.usage.pending_containers) {
        served[id] = then.usage.pending_containers - world->pending(id);
      }
    }
    EXPECT_EQ(planned, served);

    std::set<ContainerId> doomed;
    for (const Victim& victim : plan.victims) {
      doomed.insert(victim.container.id);
    }
    std::erase_if(world->stopped, [&](const ContainerId& id) { return !before.container(id); });
    EXPECT_EQ(doomed, world->stopped);
    starts += planned.size();
    victims += doomed.size();
  }
  EXPECT_GT(starts, kWorlds / 4);
  EXPECT_GT(victims, kWorlds / 20);
}

}  // namespace
}  // namespace heddle::advice
