// Gives the placement rules and their reference model the same random trees, rules and submissions.

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "model/placement.h"
#include "model/plans.h"
#include "model/reference_placement.h"

namespace heddle {
namespace {

// So few that queues, users, groups and applications often share a name.
constexpr std::array kQueueNames{"a", "b", "c", "default", "d_dot_e"};
constexpr std::array kNames{"a", "b", "c", "d.e"};
constexpr std::array kVariables{"%user",        "%primary_group", "%secondary_group",
                                "%application", "%specified",     "%default"};

class RandomSite {
 public:
  RandomSite(unsigned seed, Flavour flavour) : random_(seed) {
    builder_.plan.flavour = flavour;
    grow_tree();
    PlacementPlan& placement = builder_.plan.placement;
    placement.overrides = chance(50);
    for (unsigned count = below(5); count > 0; --count) {
      placement.mappings.push_back(mapping());
      placement.fair_rules.push_back({fair_choice(), {}, {}});
      if (chance(40)) {
        placement.fair_rules.back().parent = fair_choice();
      }
    }
  }

  reference::Submission submission() {
    reference::Submission made{.principal = {.name = any(kNames)},
                               .queue = chance(60) ? "default" : path(0),
                               .name = any(kNames)};
    for (unsigned count = below(4); count > 0; --count) {
      made.principal.groups.emplace_back(any(kNames));
    }
    return made;
  }

  [[nodiscard]] const QueuePlan& plan() const { return builder_.plan; }
  [[nodiscard]] const reference::Queues& queues() const { return queues_; }

 private:
  unsigned below(std::size_t bound) { return static_cast<unsigned>(random_() % bound); }
  bool chance(unsigned percent) { return below(100) < percent; }
  const char* any(const auto& words) { return words.at(below(words.size())); }

  // Those that came on demand come last, as in a real plan.
  void grow_tree() {
    QueuePlan& made = builder_.plan;
    for (int count = 0; count < 10; ++count) {
      const std::string parent = made.queues[chance(40) ? 0 : below(made.queues.size())].path;
      const std::string name = any(kQueueNames);
      if (!QueueNames(made).find(fmt::format("{}.{}", parent, name))) {
        builder_.add(parent, name, 0).is_on_demand = count >= 7;
      }
    }
    made.nurseries.resize(2, {.leaves = {{"", {}}}});
    made.nurseries[1].parents[""].nursery = 0;
    for (QueueSpec& queue : made.queues) {
      const int levels = chance(queue.children.empty() ? 20 : 60) ? 1 + (chance(50) ? 1 : 0) : 0;
      if (levels > 0) {
        queue.nursery = levels - 1;
        queue.is_empty_parent = queue.children.empty();
      }
      queues_[queue.path] = {queue.children.empty() && levels == 0, queue.is_on_demand, levels};
    }
  }

  std::string path(unsigned percent_of_variables) {
    std::string made = chance(50) ? "root" : "";
    for (unsigned count = 1 + below(2); count > 0; --count) {
      made += made.empty() ? "" : ".";
      made += chance(percent_of_variables) ? any(kVariables) : any(kQueueNames);
    }
    return made;
  }

  MappingRule mapping() {
    MappingRule rule{.subject = static_cast<MappingRule::Subject>(chance(50) ? 0 : below(4)),
                     .matches = any(kNames),
                     .action = static_cast<MappingRule::Action>(chance(70) ? 0 : below(3)),
                     .target = path(60),
                     .creates = chance(70),
                     .fallback = static_cast<MappingRule::Fallback>(chance(50) ? 0 : below(3))};
    if (rule.action == MappingRule::Action::kSetDefault) {
      rule.target = chance(50) ? path(0) : "root.%user";
    }
    return rule;
  }

  FairChoice fair_choice() {
    return {static_cast<FairChoice::Kind>(below(6)), chance(50), under_root(path(0))};
  }

  std::mt19937 random_;
  PlanBuilder builder_;
  reference::Queues queues_;
};

// Counts the outcomes by their kinds.
void compare(Flavour flavour, auto place, std::map<std::string, int>& outcomes) {
  for (unsigned seed = 0; seed < 1000; ++seed) {
    RandomSite site(seed, flavour);
    const QueueNames names(site.plan());
    for (int count = 0; count < 8; ++count) {
      const reference::Submission one = site.submission();
      const std::string expected = place(site.queues(), site.plan().placement, one);
      const auto chosen = choose_queue(site.plan(), names, {one.principal, one.queue, one.name});
      ASSERT_EQ(chosen ? chosen->value_or(reference::kNowhere) : reference::kRefused, expected)
          << "seed " << seed;
      if (expected != one.queue) {
        const char* kind = site.queues().contains(expected) ? "existing" : "new";
        ++outcomes[expected.starts_with('(') ? expected : kind];
      }
    }
  }
}

TEST(PlacementProperties, MappingsChooseAsTheReferenceModelDoes) {
  std::map<std::string, int> outcomes;
  compare(Flavour::kCapacity, reference::place_by_mappings, outcomes);
  for (const char* kind : {"existing", "new", reference::kRefused}) {
    EXPECT_GT(outcomes[kind], 100) << kind;
  }
}

TEST(PlacementProperties, FairRulesChooseAsTheReferenceModelDoes) {
  std::map<std::string, int> outcomes;
  compare(Flavour::kFair, reference::place_by_fair_rules, outcomes);
  for (const char* kind : {"existing", "new", reference::kRefused, reference::kNowhere}) {
    EXPECT_GT(outcomes[kind], 100) << kind;
  }
}

}  // namespace
}  // namespace heddle
