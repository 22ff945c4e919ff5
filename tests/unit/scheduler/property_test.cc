// Gives the scheduler and the reference model the same random events. Every decision must be the
// one that the model would make, and when the scheduler rests the model must have nothing to place.

#include <gmock/gmock.h>

#include <iterator>
#include <random>

#include "scheduler/plans.h"
#include "scheduler/reference_model.h"
#include "scheduler/scheduler.h"

namespace heddle::scheduler {
namespace {

using namespace std::chrono_literals;

class RandomRun {
 public:
  explicit RandomRun(unsigned seed)
      : random_(seed),
        dominant_(seed % 2 == 1),
        many_shapes_(seed % 5 == 0),
        scheduler_(random_plan()) {
    model_.plan = scheduler_.ledger().shared_plan();
  }

  void step() {
    for (int events = between(1, 4); events > 0; --events) {
      random_event();
    }
    const bool long_pause = chance(30);
    now_ += long_pause ? Admission::kRecheckInterval : 1ms * between(0, 300);
    decide(long_pause);
    ASSERT_THAT(scheduler_.audit(), testing::IsEmpty());
  }

  int grants_seen = 0;

 private:
  int between(int least, int most) {
    return least + static_cast<int>(random_() % static_cast<unsigned>(most - least + 1));
  }

  bool chance(int percent) { return between(1, 100) <= percent; }

  auto any_key(const auto& map) {
    return std::next(map.begin(), between(0, static_cast<int>(map.size()) - 1))->first;
  }

  std::string any_host() { return fmt::format("h{}", between(0, 7)); }
  std::string any_rack() { return fmt::format("/r{}", between(0, 2)); }
  Resources node_size() { return Resources::of(1024L * between(2, 16), between(2, 16)); }

  std::string any_leaf() {
    constexpr std::array kLeaves{"root.a.x", "root.a.y", "root.b", "root.c.d.z", "root.c.e"};
    return kLeaves.at(between(0, 4));
  }

  Resources container_size() {
    const Resources asked = Resources::of(between(1, 5000), between(1, 5));
    return scheduler_.ledger().measure().normalize(asked, kMaximum);
  }

  void add_pair(PlanBuilder& builder, const std::string& parent, const std::string& first,
                const std::string& second, int whole = 100) {
    const int share = chance(10) ? 0 : between(0, whole);
    builder.add(parent, first, share, chance(50) ? 100 : between(10, 100));
    builder.add(parent, second, whole - share, chance(50) ? 100 : between(10, 100));
  }

  std::shared_ptr<const QueuePlan> random_plan() {
    PlanBuilder builder;
    builder.plan.calculator = dominant_ ? Calculator::kDominant : Calculator::kMemoryOnly;
    builder.plan.minimum_allocation = Resources::of(many_shapes_ ? 16 : 1024, 1);
    builder.plan.locality_delay.before_racks = between(-1, 6);
    add_pair(builder, "root", "a", "b", 70);
    builder.add("root", "c", 30, between(30, 100));
    add_pair(builder, "a", "x", "y");
    add_pair(builder, "c", "d", "e");
    builder.add("d", "z", 100);
    for (QueueSpec& queue : builder.plan.queues) {
      if (chance(50)) {
        queue.user_limit_factor.value = Ratio::percent(between(50, 300));
      }
      queue.maximum_master_share.value = Ratio::percent(chance(50) ? 100 : between(0, 60));
    }
    return builder.build();
  }

  void random_event() {
    const int kind = between(0, 99);
    if (model_.nodes.empty() || kind < 10) {
      node_event();
    } else if (model_.apps.empty() || kind < 20) {
      add_application();
    } else if (kind < 30) {
      application_event(any_key(model_.apps));
    } else if (kind < 55) {
      ask(any_key(model_.apps));
    } else if (kind < 68) {
      collect(any_key(model_.apps));
    } else if (kind < 98) {
      end_containers();
    } else {
      model_.plan = random_plan();
      ASSERT_TRUE(scheduler_.replan(model_.plan));
    }
  }

  void node_event() {
    if (model_.nodes.size() < 3 || (model_.nodes.size() < 12 && chance(55))) {
      const NodeSpec spec{any_host(), any_rack(), node_size()};
      model_.nodes[scheduler_.add_node(spec)] = spec;
      return;
    }
    const NodeRef node = any_key(model_.nodes);
    if (chance(40)) {
      model_.nodes[node].size = node_size();
      scheduler_.resize_node(node, model_.nodes[node].size);
      return;
    }
    release_if([&](const auto& grant) { return grant.node == node; });
    model_.remove_node(node, now_);
    scheduler_.remove_node(node, now_);
  }

  void add_application() {
    const std::string leaf = any_leaf();
    const ApplicationSpec spec{.id = {1, ++arrivals_},
                               .user = fmt::format("u{}", between(0, 2)),
                               .priority = between(0, 2),
                               .master_size = container_size()};
    const AppRef added = scheduler_.add_application(index_of(leaf), spec).value();
    model_.apps[added] = {.spec = spec, .queue = leaf, .arrival = arrivals_};
  }

  QueueIndex index_of(const std::string& leaf) { return *scheduler_.queue_names().find(leaf); }

  void application_event(AppRef ref) {
    ReferenceModel::App& app = model_.apps[ref];
    if (chance(40)) {
      release_if([&](const auto& grant) { return grant.application == ref; });
      std::erase_if(model_.grants, [&](const auto& row) { return row.second.application == ref; });
      model_.apps.erase(ref);
      scheduler_.remove_application(ref);
    } else if (chance(25)) {
      app.queue = any_leaf();
      ASSERT_TRUE(scheduler_.move_application(ref, index_of(app.queue)));
    } else if (chance(30)) {
      app.spec.priority = between(0, 2);
      scheduler_.set_priority(ref, app.spec.priority);
    } else {
      const std::vector<std::string> added{chance(80) ? any_host() : any_rack()};
      const std::vector<std::string> removed{any_host(), any_host(), any_rack()};
      ASSERT_TRUE(scheduler_.update_blacklist(ref, added, removed));
      app.blacklist.insert(added.front());
      for (const std::string& place : removed) {
        app.blacklist.erase(place);
      }
    }
  }

  void ask(AppRef ref) {
    std::vector<AskRow> rows;
    for (int priority = 0; priority < (many_shapes_ ? 40 : 3); ++priority) {
      if (chance(40)) {
        add_rows(model_.apps[ref], {priority}, rows);
      }
    }
    ASSERT_TRUE(scheduler_.update_asks(ref, rows, kMaximum, now_));
    model_.update_asks(ref, rows, now_);
  }

  void add_rows(ReferenceModel::App& app, AskKey key, std::vector<AskRow>& rows) {
    const Resources known = app.requests[key].size;
    const Resources size = known != Resources() && chance(80) ? known : container_size();
    // Strictness follows from the key, as AMRMClient demands.
    const bool strict = key.priority % 3 == 2;
    rows.push_back({key, "*", size, between(0, 6), !strict});
    if (strict || chance(40)) {
      rows.push_back({key, any_host(), size, between(0, 3), true});
      const std::string rack = any_rack();
      rows.push_back({key, rack, size, between(0, 3), !strict || rack == "/r0"});
    }
  }

  void collect(AppRef ref) {
    const std::vector<ContainerRef> expected = model_.uncollected(ref);
    ASSERT_EQ(scheduler_.collect(ref), expected);
    for (const ContainerRef grant : expected) {
      model_.grants[grant].collected = true;
    }
  }

  void end_containers() {
    release_if([this](const auto& /*grant*/) { return chance(15); });
    for (auto& [ref, grant] : model_.grants) {
      if (grant.collected && chance(3)) {
        scheduler_.disown(ref);
        grant.application = {};
      }
    }
  }

  void release_if(auto chosen) {
    std::erase_if(model_.grants, [&](const auto& entry) {
      const bool ends = entry.second.collected && chosen(entry.second);
      if (ends) {
        scheduler_.release(entry.first);
      }
      return ends;
    });
  }

  void decide(bool recheck_is_due) {
    Decisions decisions;
    while (scheduler_.decide(now_, between(1, 8), decisions) == Progress::kMore) {
    }
    for (const AppRef admitted : decisions.admitted) {
      ASSERT_EQ(model_.next_to_admit(model_.apps[admitted].queue), admitted);
      model_.apps[admitted].admitted = true;
    }
    for (const auto& [ref, app] : model_.apps) {
      ASSERT_FALSE(recheck_is_due && model_.next_to_admit(app.queue)) << app.queue;
    }
    for (const ContainerRef ref : decisions.granted) {
      ASSERT_NO_FATAL_FAILURE(follow_grant(ref));
    }
    ASSERT_FALSE(model_.next_turn(now_)) << "something that could be placed was left waiting";
    check_explanations();
  }

  void follow_grant(ContainerRef ref) {
    const Container& granted = scheduler_.container(ref);
    const auto turn = model_.next_turn(now_);
    ASSERT_TRUE(turn) << "a grant that breaks a limit";
    ASSERT_EQ(granted.application, turn->application);
    ASSERT_EQ(granted.key, turn->key);
    ASSERT_TRUE(turn->nodes.contains(granted.node));
    model_.grant(ref, *turn, granted.node, now_);
    ASSERT_EQ(granted.size, model_.grants[ref].size);
    ++grants_seen;
  }

  void check_explanations() {
    for (const auto& [ref, app] : model_.apps) {
      const auto is_wanted = [](const auto& entry) { return entry.second.wanted > 0; };
      const std::optional<Wait> wait = scheduler_.explain(ref, now_);
      ASSERT_EQ(wait.has_value(), std::ranges::any_of(app.requests, is_wanted));
      ASSERT_FALSE(wait && app.admitted && std::holds_alternative<TurnIsComing>(wait->refusal))
          << "an application waits, and no limit is named";
    }
  }

  static constexpr Resources kMaximum = Resources::of(8192, 8);

  std::mt19937 random_;
  bool dominant_;
  bool many_shapes_;  // more than fit in one word of a ShapeSet
  Scheduler scheduler_;
  ReferenceModel model_;
  Instant now_;
  int arrivals_ = 0;
};

TEST(SchedulerProperties, DecidesAsTheReferenceModelDoes) {
  // --gtest_random_seed=N tries other runs.
  const unsigned first_seed = GTEST_FLAG_GET(random_seed) * 1000;
  int grants = 0;
  for (unsigned seed = first_seed; seed < first_seed + 30; ++seed) {
    RandomRun run(seed);
    for (int step = 0; step < 100; ++step) {
      ASSERT_NO_FATAL_FAILURE(run.step()) << "seed " << seed << ", step " << step;
    }
    grants += run.grants_seen;
  }
  EXPECT_GT(grants, 1000) << "the runs are too idle to show much";
}

}  // namespace
}  // namespace heddle::scheduler
