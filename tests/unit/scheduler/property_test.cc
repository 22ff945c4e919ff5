// Gives the scheduler and the reference model the same random events. Every decision must be one
// that the model allows, and when the scheduler rests the model must have nothing to place.

#include <gmock/gmock.h>

#include <algorithm>

#include "scheduler/random_events.h"
#include "scheduler/reference_preemption.h"

namespace heddle::scheduler {
namespace {

using namespace std::chrono_literals;

// What the runs have exercised.
struct Coverage {
  int grants = 0;
  int borrowed = 0;
  int honoured = 0;  // reservations
  int preempted = 0;
  int refused = 0;                            // applications
  std::map<preemption::Grounds, int> claims;  // those that were carried out, and had victims
};

class CheckedRun {
 public:
  CheckedRun(unsigned seed, Coverage& coverage) : events_(seed), coverage_(coverage) {}

  void step() {
    for (int count = events_.between(1, 4); count > 0; --count) {
      ASSERT_NO_FATAL_FAILURE(events_.next());
    }
    pass(events_.chance(30) ? kReviewInterval : 1ms * events_.between(0, 300));
  }

  // With no news from outside, and every victim asking for what it lost, the kills must end.
  void come_to_rest() {
    int quiet_rounds = 0;
    for (int round = 0; round < 100 && quiet_rounds < 6; ++round) {
      const int before = coverage_.preempted;
      ASSERT_NO_FATAL_FAILURE(pass(kReviewInterval));
      const bool is_quiet = coverage_.preempted == before &&
                            (clocks_.warned.empty() || model_.plan->preemption.observe_only);
      quiet_rounds = is_quiet ? quiet_rounds + 1 : 0;
    }
    coverage_.refused += events_.refused;
    ASSERT_EQ(quiet_rounds, 6) << "preemption does not settle";
  }

 private:
  void pass(Duration time) {
    events_.now += time;
    ASSERT_NO_FATAL_FAILURE(decide(time >= kReviewInterval));
    ASSERT_NO_FATAL_FAILURE(preempt());
    ASSERT_THAT(scheduler_.audit(), testing::IsEmpty());
    check_explanations();
    check_allowances();
  }

  [[nodiscard]] std::vector<ReferenceRules> partitions() const {
    std::vector<ReferenceRules> all{ReferenceRules(model_, "")};
    for (const auto& [label, is_exclusive] : model_.is_exclusive) {
      all.emplace_back(model_, label);
    }
    return all;
  }

  [[nodiscard]] ReferenceRules rules_at(NodeRef node) const {
    return {model_, model_.nodes.at(node).label};
  }

  [[nodiscard]] bool a_partition_has_a_turn() const {
    return std::ranges::any_of(partitions(), [this](const ReferenceRules& rules) {
      return rules.next_turn(events_.now).has_value();
    });
  }

  [[nodiscard]] AppRef next_to_admit(const std::string& leaf) const {
    std::map<std::pair<int, std::uint64_t>, AppRef> admissible;
    for (const auto& [ref, app] : model_.apps) {
      if (!app.admitted && app.queue == leaf &&
          ReferenceRules(model_, app.spec.master_label).admits(ref)) {
        admissible[{-app.spec.priority, app.arrival}] = ref;
      }
    }
    return admissible.empty() ? AppRef() : admissible.begin()->second;
  }

  // `claims` is how many of the first reservations were made by preemption.
  void decide(bool review_is_due, std::size_t claims = 0) {
    model_.trim_closed_nodes();
    Decisions decisions;
    while (scheduler_.decide(events_.now, events_.between(1, 8), decisions) == Progress::kMore) {
    }
    for (const AppRef admitted : decisions.admitted) {
      ASSERT_EQ(next_to_admit(model_.apps[admitted].queue), admitted);
      model_.apps[admitted].admitted = true;
    }
    for (const QueueSpec& queue : model_.plan->queues) {
      ASSERT_FALSE(review_is_due && next_to_admit(queue.path)) << queue.path;
    }
    ASSERT_NO_FATAL_FAILURE(follow(decisions, claims));
    ASSERT_FALSE(a_partition_has_a_turn()) << "something that could be placed was left waiting";
    ASSERT_FALSE(ReferenceRules(model_, std::nullopt).next_turn(events_.now)) << "or borrow";
    ASSERT_EQ(model_.reservations.size(), scheduler_.reservations().size());
  }

  void follow(const Decisions& decisions, std::size_t claims) {
    auto change = decisions.reservations.begin();
    for (std::size_t index = 0; index <= decisions.granted.size(); ++index) {
      const ReservationChange* last = nullptr;
      for (; change != decisions.reservations.end() && change->after_grants == index; ++change) {
        last = &*change;
        if (!change->is_made) {
          model_.reservations.erase(change->reservation);
          continue;
        }
        if (claims == 0) {
          ASSERT_NO_FATAL_FAILURE(check_reservation(*change));
        }
        claims -= claims > 0 ? 1 : 0;
        model_.reservations[change->reservation] = *change;
      }
      if (index < decisions.granted.size()) {
        ASSERT_NO_FATAL_FAILURE(follow_grant(decisions.granted[index], last));
      }
    }
  }

  void check_reservation(const ReservationChange& made) {
    const ReferenceRules rules = rules_at(made.node);
    const ReferenceRules::Entry entry{made.application, made.key, made.size};
    ASSERT_TRUE(rules.is_under_maximums(entry) && rules.would_take(entry, made.node));
    ASSERT_FALSE(rules.is_over_limit(model_.apps[made.application]));
    ASSERT_THAT(rules.best_nodes(entry, events_.now), testing::IsEmpty()) << "it could just start";
    ASSERT_TRUE(rules.fits(made.size, model_.nodes[made.node].size));
    std::size_t in_partition = 0;
    for (const auto& [ref, other] : model_.reservations) {
      ASSERT_NE(other.node, made.node);
      ASSERT_NE(other.application, made.application) << "one each, in a cluster this small";
      in_partition += model_.nodes[other.node].label == model_.nodes[made.node].label ? 1 : 0;
    }
    ASSERT_LT(in_partition, std::max(rules.node_count() / 2, 1UL));
  }

  void follow_grant(ContainerRef ref, const ReservationChange* just_before) {
    const Container& granted = scheduler_.containers()[ref];
    const ReferenceRules::Entry entry{granted.application, granted.key, granted.size};
    const ReferenceRules rules =
        granted.is_borrowed ? ReferenceRules(model_, std::nullopt) : rules_at(granted.node);
    ASSERT_TRUE(rules.fits(granted.size, rules.free_on(granted.node))) << "a node is overfilled";
    ASSERT_TRUE(rules.is_under_maximums(entry)) << "a maximum is crossed";
    ASSERT_TRUE(rules.would_take(entry, granted.node));

    if (just_before != nullptr && !just_before->is_made && just_before->node == granted.node &&
        just_before->application == granted.application && just_before->key == granted.key) {
      ASSERT_TRUE(just_before->is_won || !rules.is_over_limit(model_.apps[granted.application]));
      ++coverage_.honoured;
    } else {
      const auto turn = rules.next_turn(events_.now);
      ASSERT_TRUE(turn);
      ASSERT_EQ(granted.application, turn->entry.application);
      ASSERT_EQ(granted.key, turn->entry.key);
      ASSERT_TRUE(turn->nodes.contains(granted.node));
      ASSERT_FALSE(granted.is_borrowed && a_partition_has_a_turn());
    }
    model_.grant(ref,
                 {.application = granted.application,
                  .node = granted.node,
                  .key = granted.key,
                  .is_borrowed = granted.is_borrowed},
                 events_.now);
    ASSERT_EQ(granted.size, model_.grants[ref].size);
    ++coverage_.grants;
    coverage_.borrowed += granted.is_borrowed ? 1 : 0;
  }

  void preempt() {
    const std::vector<ReservationRef> before = scheduler_.reservations().handles();
    const std::optional<Preemptions> round = scheduler_.preempt(events_.now);
    if (!round) {
      const auto has_demand = [](const ReferenceRules& rules) {
        return rules.usage(kRootQueue).pending != Resources();
      };
      ASSERT_FALSE(model_.plan->preemption.enabled && events_.now >= next_round_ &&
                   std::ranges::any_of(partitions(), has_demand))
          << "a round is left out";
      return;
    }
    ASSERT_GE(events_.now, next_round_);
    next_round_ = events_.now + model_.plan->preemption.interval;
    ASSERT_NO_FATAL_FAILURE(check_round(*round));
    const PreemptionPlan& plan = model_.plan->preemption;
    ASSERT_TRUE((plan.enabled && !plan.observe_only) ||
                (round->due.empty() && round->set_back.empty()));
    std::size_t claims = 0;
    std::vector<ReservationRef> winners;
    for (const ReservationRef ref : scheduler_.reservations().handles()) {
      if (std::ranges::count(before, ref) == 0) {
        ++claims;
        if (scheduler_.reservations()[ref].kind == Reservation::Kind::kWon) {
          winners.push_back(ref);
        }
      }
    }
    ASSERT_TRUE(round->due.empty() || !winners.empty()) << "a kill for nobody";
    ASSERT_NO_FATAL_FAILURE(end_victims(*round));
    ASSERT_NO_FATAL_FAILURE(decide(false, claims));
    for (const ReservationRef winner : winners) {
      ASSERT_FALSE(scheduler_.reservations().contains(winner)) << "kills that let nothing start";
    }
    for (const ReferenceModel::Grant& lost : std::exchange(lost_, {})) {
      events_.ask_again(lost);
    }
    decide(false);
  }

  void check_round(const Preemptions& round) {
    const PreemptionPlan& plan = model_.plan->preemption;
    // What was only observed has warned nobody.
    if (std::exchange(was_observing_, plan.observe_only) && !plan.observe_only) {
      clocks_.warned.clear();
    }
    ReferenceRound::Clocks next;
    if (plan.enabled) {
      ASSERT_NO_FATAL_FAILURE(check_claims(round, "", next));
      for (const auto& [label, is_exclusive] : model_.is_exclusive) {
        ASSERT_NO_FATAL_FAILURE(check_claims(round, label, next));
      }
    }
    std::set<ContainerRef> doomed;
    for (const preemption::Claim& claim : round.claims) {
      const bool goes_now = claim.is_due && !plan.observe_only;
      coverage_.claims[claim.grounds] += goes_now && !claim.victims.empty() ? 1 : 0;
      for (const ContainerRef victim : claim.victims) {
        if (goes_now) {
          doomed.insert(victim);
        } else {
          next.warned[victim] = clocks_.warned.try_emplace(victim, events_.now).first->second;
        }
      }
    }
    clocks_ = next;
    check_effects(round, doomed);
  }

  void check_claims(const Preemptions& round, const std::string& label,
                    ReferenceRound::Clocks& next) {
    ReferenceRound judge(model_, label, clocks_, events_.now, next);
    for (const preemption::Claim& claim : round.claims) {
      const Ask& ask = scheduler_.asks()[claim.ask];
      if (model_.nodes.at(claim.node).label == label) {
        const ReferenceRules::Entry entry{ask.application, ask.key, ask.size};
        ASSERT_EQ(judge.follow({entry, claim.grounds, claim.node, claim.victims, claim.is_due}), "")
            << "grounds " << std::to_underlying(claim.grounds);
      }
    }
    ASSERT_EQ(judge.find_missed_claim(), "");
  }

  // Just the claims' victims are warned, or ended.
  void check_effects(const Preemptions& round, const std::set<ContainerRef>& doomed) {
    std::set<ContainerRef> ended;
    for (const Preemption& due : round.due) {
      ended.insert(due.container);
    }
    for (const auto& [ref, grant] : model_.grants) {
      if (!scheduler_.containers().contains(ref)) {
        ASSERT_FALSE(grant.collected) << "a running container went without a word";
        ended.insert(ref);
      }
      const bool is_warned = clocks_.warned.contains(ref) && grant.collected && !was_observing_;
      ASSERT_TRUE(!grant.application ||
                  std::ranges::count(scheduler_.marked(grant.application), ref) == is_warned);
    }
    ASSERT_EQ(ended, doomed);
    coverage_.preempted += static_cast<int>(ended.size());
  }

  void end_victims(const Preemptions& round) {
    for (const auto& [ref, grant] : std::map(model_.grants)) {
      if (!scheduler_.containers().contains(ref)) {
        model_.lose(ref, events_.now);
      }
    }
    for (const Preemption& due : round.due) {
      lost_.push_back(model_.grants.at(due.container));
      events_.release(due.container);
    }
    // A claim may count on containers that were being stopped already. The end of one on a
    // closed node would shrink the cluster, which is news like any other.
    for (const auto& [ref, grant] : std::map(model_.grants)) {
      if (!grant.application && !model_.closed_nodes.contains(grant.node)) {
        events_.release(ref);
      }
    }
  }

  void check_allowances() {
    for (const Pool& pool : scheduler_.pools()) {
      if (!pool.is_defined) {
        continue;
      }
      const ReferenceRules rules(model_, pool.label);
      for (QueueIndex queue = 0; queue < model_.plan->queues.size(); ++queue) {
        const Account& account = pool.ledger.account(queue);
        ASSERT_EQ(account.limits.guarantee.amounts, rules.allowance(queue).guarantee.amounts);
        ASSERT_EQ(account.limits.maximum.amounts, rules.allowance(queue).maximum.amounts);
        ASSERT_EQ(account.fair_share.amounts, rules.fair_share(queue).amounts);
      }
    }
  }

  void check_explanations() {
    for (const auto& [ref, app] : model_.apps) {
      const auto is_wanted = [](const auto& entry) { return entry.second.wanted > 0; };
      const std::optional<Wait> wait = scheduler_.explain(ref, events_.now);
      ASSERT_EQ(wait.has_value(), std::ranges::any_of(app.requests, is_wanted));
      ASSERT_FALSE(wait && app.admitted && std::holds_alternative<TurnIsComing>(wait->refusal))
          << "an application waits, and no limit is named";
    }
  }

  RandomEvents events_;
  Scheduler& scheduler_ = events_.scheduler;
  ReferenceModel& model_ = events_.model;
  Coverage& coverage_;
  std::vector<ReferenceModel::Grant> lost_;
  ReferenceRound::Clocks clocks_;
  Instant next_round_;
  bool was_observing_ = false;
};

TEST(SchedulerProperties, DecidesAsTheReferenceModelDoes) {
  // --gtest_random_seed=N tries other runs.
  const unsigned first_seed = GTEST_FLAG_GET(random_seed) * 100;
  Coverage coverage;
  for (unsigned seed = first_seed; seed < first_seed + 30; ++seed) {
    CheckedRun run(seed, coverage);
    for (int step = 0; step < 80; ++step) {
      ASSERT_NO_FATAL_FAILURE(run.step()) << "seed " << seed << ", step " << step;
    }
    ASSERT_NO_FATAL_FAILURE(run.come_to_rest()) << "seed " << seed;
  }
  // Or the runs are too idle to show much.
  EXPECT_GT(coverage.grants, 1000);
  EXPECT_GT(coverage.borrowed, 10);
  EXPECT_GT(coverage.honoured, 10);
  EXPECT_GT(coverage.refused, 10);
  using enum preemption::Grounds;
  for (const preemption::Grounds grounds : {kGuarantee, kPriority, kBalance, kWithinQueue}) {
    EXPECT_GT(coverage.claims[grounds], 0) << std::to_underlying(grounds);
  }
}

}  // namespace
}  // namespace heddle::scheduler
