#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/reference_rules.h"

namespace heddle::scheduler {

// What docs/preemption.md allows and demands of one round in one partition. It plans nothing: it
// judges the scheduler's claims one by one, on a copy of the model in which the earlier ones have
// been carried out, and tries sets of victims to see whether a claim was missed.
class ReferenceRound {
 public:
  using Entry = ReferenceRules::Entry;
  using Grounds = preemption::Grounds;

  struct Claim {
    Entry entry;
    Grounds grounds = Grounds::kGuarantee;
    NodeRef node;
    std::vector<ContainerRef> victims;
    bool is_due = false;
  };

  // What is kept from round to round.
  struct Clocks {
    std::map<ContainerRef, Instant> warned;
    std::map<std::pair<std::string, std::string>, Instant> under_minimum;  // by label and queue
    std::map<std::pair<std::string, std::string>, Instant> under_fair_share;
  };

  ReferenceRound(const ReferenceModel& model, const std::string& label, const Clocks& last,
                 Instant now, Clocks& next);

  // Each of these says what is wrong, or gives an empty text.
  std::string follow(const Claim& claim);
  std::string find_missed_claim();

 private:
  using Grant = ReferenceModel::Grant;
  using Request = ReferenceModel::Request;

  void watch_starvation(QueueIndex leaf, Clocks& next);
  void give(const Entry& entry, NodeRef node);

  [[nodiscard]] QueueIndex leaf_of(const Claim& claim) const;
  [[nodiscard]] const Request& request_of(const Entry& entry) const;
  [[nodiscard]] bool has_grounds(const Entry& entry, Grounds grounds) const;
  [[nodiscard]] double allowance(QueueIndex leaf, Grounds grounds) const;
  [[nodiscard]] bool could_start(const Entry& entry, NodeRef node) const;
  [[nodiscard]] bool has_waited(const Claim& claim) const;

  [[nodiscard]] bool may_take(ContainerRef ref, const Claim& claim) const;
  [[nodiscard]] bool may_take_master(const Grant& master, const Claim& claim) const;
  [[nodiscard]] bool may_take_across(const Grant& victim, const Claim& claim) const;
  [[nodiscard]] bool may_take_within(const Grant& victim, const Claim& claim) const;
  [[nodiscard]] bool is_over_in_each(const Grant& victim, const Resources& over) const;
  [[nodiscard]] bool goes_before(ContainerRef one, ContainerRef other) const;
  [[nodiscard]] Resources still_running(QueueIndex queue) const;
  [[nodiscard]] std::pair<QueueIndex, QueueIndex> branches(QueueIndex one, QueueIndex other) const;

  // Whether its victims may be taken, in their order, and it could then start.
  bool works(const Claim& claim, bool minds_the_rules = true);
  std::string check_choice(const Claim& claim);
  bool find_victims(Claim& claim, const std::vector<ContainerRef>& candidates, std::size_t from);
  bool could_claim(const Entry& entry, Grounds grounds);

  const ReferenceModel& model_;
  const QueuePlan& plan_;
  const PreemptionPlan& settings_;
  std::string label_;
  const Clocks& last_;
  Instant now_;
  ReferenceModel draft_;
  ReferenceRules present_;
  ReferenceRules rules_;  // of the draft
  std::map<QueueIndex, Resources> owed_;
  std::map<std::pair<AppRef, AskKey>, int> met_;
  std::map<std::pair<QueueIndex, Grounds>, Resources> claimed_;
  std::map<std::pair<QueueIndex, Grounds>, double> allowed_;  // as of the first such claim
  Resources taken_;
  bool has_pending_claims_ = false;
  std::uint32_t planned_ = 0;
};

}  // namespace heddle::scheduler
