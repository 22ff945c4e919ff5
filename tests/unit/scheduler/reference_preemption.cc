#include "scheduler/reference_preemption.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <tuple>

namespace heddle::scheduler {

ReferenceRound::ReferenceRound(const ReferenceModel& model, const std::string& label,
                               const Clocks& last, Instant now, Clocks& next)
    : model_(model),
      plan_(*model.plan),
      settings_(plan_.preemption),
      label_(label),
      last_(last),
      now_(now),
      draft_(model),
      present_(model, label),
      rules_(draft_, label) {
  // Reservations give way, and what is being stopped is as good as gone.
  draft_.reservations.clear();
  std::erase_if(draft_.grants, [](const auto& entry) { return !entry.second.application; });
  for (const auto& [ref, app] : model.apps) {
    const QueueIndex leaf = model.leaf_of(app);
    const auto stands = [&](const auto& entry) { return rules_.stands_in_line(app, entry.second); };
    if (!owed_.contains(leaf) && std::ranges::any_of(app.requests, stands)) {
      owed_[leaf] = plan_.flavour == Flavour::kFair ? Resources() : rules_.fair_share(leaf);
      watch_starvation(leaf, next);
    }
  }
}

// A Fair queue is owed something only after a timeout.
void ReferenceRound::watch_starvation(QueueIndex leaf, Clocks& next) {
  if (plan_.flavour != Flavour::kFair) {
    return;
  }
  const QueuePreemption& own = plan_.queues[leaf].preemption;
  const std::pair key(label_, plan_.queues[leaf].path);
  const auto watch = [&](auto clocks, const Resources& line, std::optional<Duration> timeout,
                         const Resources& due) {
    if (rules_.share(present_.usage(leaf).used) < rules_.share(line)) {
      const Instant since = (last_.*clocks).contains(key) ? (last_.*clocks).at(key) : now_;
      (next.*clocks)[key] = since;
      owed_[leaf] = max_each(owed_[leaf], timeout && now_ - since >= *timeout ? due : Resources());
    }
  };
  const Resources& minimum = rules_.allowance(leaf).minimum;
  const Resources& fair = rules_.fair_share(leaf);
  watch(&Clocks::under_minimum, minimum, own.minimum_timeout, minimum);
  watch(&Clocks::under_fair_share,
        reference::times_rounded_up(fair, reference::Fraction(own.fair_share_threshold)),
        own.fair_share_timeout, fair);
}

QueueIndex ReferenceRound::leaf_of(const Claim& claim) const {
  return model_.leaf_of(claim.entry.application);
}

const ReferenceModel::Request& ReferenceRound::request_of(const Entry& entry) const {
  return draft_.apps.at(entry.application).requests.at(entry.key);
}

std::string ReferenceRound::follow(const Claim& claim) {
  const std::pair kind(leaf_of(claim), claim.grounds);
  const Entry& entry = claim.entry;
  if (!has_grounds(entry, claim.grounds)) {
    return "a claim has no grounds";
  }
  if (++met_[{entry.application, entry.key}] > request_of(entry).wanted) {
    return "more is claimed than is wanted";
  }
  allowed_.try_emplace(kind, allowance(kind.first, kind.second));
  if (rules_.share(claimed_[kind]) >= allowed_[kind] ||
      rules_.share(taken_) >= settings_.share_per_round.to_double()) {
    return "too much is claimed at one time";
  }
  if (!works(claim)) {
    return works(claim, false) ? "a victim may not be taken" : "the request would not start";
  }
  if (std::string fault = check_choice(claim); !fault.empty()) {
    return fault;
  }
  if (claim.is_due && !has_waited(claim)) {
    return "a kill comes before the warning has run out";
  }
  if (!claim.is_due && has_waited(claim) && !has_pending_claims_) {
    return "the warning has run out, and nothing is killed";
  }
  has_pending_claims_ |= !claim.is_due;
  claimed_[kind] += entry.size;
  for (const ContainerRef victim : claim.victims) {
    taken_ += std::exchange(draft_.grants.at(victim).size, {});
  }
  give(entry, claim.node);
  return "";
}

void ReferenceRound::give(const Entry& entry, NodeRef node) {
  const ContainerRef unused{.slot = ++planned_};
  draft_.grants[unused] = {
      .application = entry.application, .node = node, .size = entry.size, .is_planned = true};
  auto& places = draft_.apps.at(entry.application).requests.at(entry.key).places;
  for (const std::string& place : {model_.nodes.at(node).host, model_.nodes.at(node).rack}) {
    if (places.contains(place) && --places[place].count == 0) {
      places.erase(place);
    }
  }
}

bool ReferenceRound::has_grounds(const Entry& entry, Grounds grounds) const {
  const QueueIndex leaf = model_.leaf_of(entry.application);
  const Request& request = request_of(entry);
  const double use = reference::dominant_share(present_.usage(kRootQueue).used, rules_.total(),
                                               reference::counted_types(plan_));
  if (!settings_.enabled || use < settings_.least_cluster_use.to_double() ||
      !rules_.stands_in_line(model_.apps.at(entry.application), request)) {
    return false;
  }
  const Resources used = rules_.usage(leaf).used;
  switch (grounds) {
    case Grounds::kGuarantee:
      return rules_.share(used + entry.size) <= rules_.share(owed_.at(leaf));
    case Grounds::kPriority:
      return settings_.by_priority && !request.grows &&
             rules_.share(used) < rules_.share(owed_.at(leaf)) &&
             now_ - request.unserved_since >= settings_.wait_before_priority_claim;
    case Grounds::kBalance: return settings_.balances;
    case Grounds::kWithinQueue: return settings_.within_queues;
  }
  return false;
}

// The share of the partition at which a leaf's claims stop.
double ReferenceRound::allowance(QueueIndex leaf, Grounds grounds) const {
  const double used = rules_.share(rules_.usage(leaf).used);
  const double wanted = rules_.share(rules_.usage(leaf).pending);
  const double guarantee = rules_.share(rules_.fair_share(leaf));
  if (grounds == Grounds::kWithinQueue) {
    const bool is_busy = used >= guarantee * settings_.least_queue_use.to_double();
    return is_busy ? guarantee * settings_.queue_share_per_round.to_double() : 0;
  }
  const double shortfall = grounds == Grounds::kGuarantee
                               ? std::min(wanted, rules_.share(owed_.at(leaf)) - used)
                               : wanted;
  return grounds == Grounds::kPriority ? shortfall
                                       : shortfall * settings_.shortfall_per_round.to_double();
}

bool ReferenceRound::could_start(const Entry& entry, NodeRef node) const {
  return rules_.would_take(entry, node) && rules_.fits(entry.size, rules_.free_on(node)) &&
         rules_.is_under_maximums(entry) &&
         !rules_.is_over_limit(model_.apps.at(entry.application));
}

bool ReferenceRound::has_waited(const Claim& claim) const {
  Duration wait = claim.grounds == Grounds::kBalance ? settings_.wait_before_balancing_kill
                                                     : settings_.wait_before_kill;
  if (claim.grounds == Grounds::kWithinQueue) {
    wait += plan_.queues[leaf_of(claim)].preemption.fair_share_timeout.value_or(Duration());
  }
  return std::ranges::all_of(claim.victims, [&](ContainerRef victim) {
    const Instant warned = last_.warned.contains(victim) ? last_.warned.at(victim) : now_;
    return !model_.grants.at(victim).collected || now_ - warned >= wait;
  });
}

bool ReferenceRound::works(const Claim& claim, bool minds_the_rules) {
  const auto before = draft_.grants;
  bool is_allowed = true;
  for (const ContainerRef victim : claim.victims) {
    is_allowed = is_allowed && (!minds_the_rules || may_take(victim, claim));
    draft_.grants.at(victim).size = {};
  }
  is_allowed = is_allowed && could_start(claim.entry, claim.node);
  draft_.grants = before;
  return is_allowed;
}

std::string ReferenceRound::check_choice(const Claim& claim) {
  for (std::size_t index = 0; index < claim.victims.size(); ++index) {
    const ContainerRef victim = claim.victims[index];
    Claim other = claim;
    std::erase(other.victims, victim);
    if (works(other)) {
      return "a victim could be spared";
    }
    other = claim;
    for (const auto& [ref, grant] : model_.grants) {
      other.victims[index] = ref;
      if (grant.application && goes_before(ref, victim) &&
          std::ranges::count(claim.victims, ref) == 0 && works(other)) {
        return "another container should go first";
      }
    }
  }
  return "";
}

// Among containers that would free the same room. Which queue gives first is not judged.
bool ReferenceRound::goes_before(ContainerRef one, ContainerRef other) const {
  const auto order = [this](ContainerRef ref) {
    const Grant& grant = model_.grants.at(ref);
    const Ordering ordering = plan_.queues[model_.leaf_of(grant.application)].ordering;
    const bool has_priorities = ordering != Ordering::kFair && ordering != Ordering::kDominant;
    return std::tuple(grant.is_master, !last_.warned.contains(ref), !grant.is_borrowed,
                      has_priorities ? model_.apps.at(grant.application).spec.priority : 0,
                      -grant.order);
  };
  const Grant& first = model_.grants.at(one);
  const Grant& second = model_.grants.at(other);
  const bool is_comparable =
      first.is_borrowed || second.is_master ||
      model_.leaf_of(first.application) == model_.leaf_of(second.application);
  return first.node == second.node && first.size == second.size && is_comparable &&
         order(one) < order(other);
}

bool ReferenceRound::may_take(ContainerRef ref, const Claim& claim) const {
  const Grant& victim = draft_.grants.at(ref);
  const auto& requests = model_.apps.at(victim.application).requests;
  const auto is_piece_of_it = [&](const auto& entry) {
    const Grant& piece = entry.second;
    return piece.application == victim.application && piece.key.growth != 0 &&
           (entry.first == ref || requests.at(piece.key).grows == ref);
  };
  const QueueIndex donor = model_.leaf_of(victim.application);
  if (victim.size == Resources() || !rules_.has(victim.node) ||
      model_.closed_nodes.contains(victim.node) ||
      plan_.queues[donor].preemption.is_protected.value || request_of(claim.entry).grows == ref ||
      std::ranges::any_of(model_.grants, is_piece_of_it) ||
      (victim.is_master && !may_take_master(victim, claim))) {
    return false;
  }
  if (claim.grounds == Grounds::kWithinQueue) {
    return donor == leaf_of(claim) && may_take_within(victim, claim);
  }
  if (claim.grounds != Grounds::kPriority) {
    return victim.is_borrowed || (donor != leaf_of(claim) && may_take_across(victim, claim));
  }
  if (donor == leaf_of(claim)) {
    return false;
  }
  const auto [ours, theirs] = branches(leaf_of(claim), donor);
  return plan_.queues[*plan_.queues[ours].parent].ordering == Ordering::kPriority &&
         plan_.queues[ours].priority > plan_.queues[theirs].priority;
}

bool ReferenceRound::may_take_master(const Grant& master, const Claim& claim) const {
  const auto is_sibling = [&](const auto& entry) {
    return entry.second.application == master.application;
  };
  const std::string& queue = model_.apps.at(master.application).queue;
  return (claim.grounds == Grounds::kGuarantee || claim.grounds == Grounds::kBalance) &&
         master.application != claim.entry.application &&
         std::ranges::count_if(model_.grants, is_sibling) == 1 &&
         (settings_.takes_masters_in.contains(queue) ? settings_.takes_masters_in.at(queue)
                                                     : settings_.takes_masters);
}

// The two children of the lowest queue that is above both.
std::pair<QueueIndex, QueueIndex> ReferenceRound::branches(QueueIndex one, QueueIndex other) const {
  while (plan_.queues[one].parent != plan_.queues[other].parent) {
    // A queue comes after its parent.
    QueueIndex& later = plan_.queues[one].parent > plan_.queues[other].parent ? one : other;
    later = *plan_.queues[later].parent;
  }
  return {one, other};
}

Resources ReferenceRound::still_running(QueueIndex queue) const {
  Resources sum = rules_.usage(queue).used;
  for (const auto& [ref, grant] : draft_.grants) {
    if (grant.is_planned && plan_.is_under(model_.leaf_of(grant.application), queue)) {
      sum -= grant.size;
    }
  }
  return sum;
}

bool ReferenceRound::is_over_in_each(const Grant& victim, const Resources& over) const {
  const bool counts_vcores = plan_.calculator == Calculator::kDominant && victim.size.vcores() > 0;
  return over.memory_mb() > 0 && (!counts_vcores || over.vcores() > 0);
}

bool ReferenceRound::may_take_across(const Grant& victim, const Claim& claim) const {
  const QueueIndex donor = model_.leaf_of(victim.application);
  const auto guarantee = [this](QueueIndex queue) {
    return rules_.share(rules_.fair_share(queue));
  };
  if (rules_.share(present_.usage(donor).used) <=
          guarantee(donor) * (1 + settings_.dead_band.to_double()) ||
      rules_.share(rules_.usage(donor).used) <= guarantee(donor)) {
    return false;
  }
  if (settings_.is_conservative &&
      !is_over_in_each(victim, still_running(donor) - rules_.fair_share(donor))) {
    return false;
  }
  const auto [ours, theirs] = branches(leaf_of(claim), donor);
  for (const QueueIndex queue : plan_.lineage(donor)) {
    if (plan_.is_under(queue, theirs) &&
        rules_.share(still_running(queue) - victim.size) < guarantee(queue)) {
      return false;
    }
  }
  // To balance, the claimant must end no further over its guarantee. Without one, it is furthest.
  const auto how_far_over = [&](QueueIndex queue, const Resources& more) {
    const double used = rules_.share(rules_.usage(queue).used + more);
    return guarantee(queue) > 0 ? std::pair(false, used / guarantee(queue))
                                : std::pair(used > 0, used);
  };
  return claim.grounds == Grounds::kGuarantee ||
         how_far_over(ours, claim.entry.size) <= how_far_over(theirs, victim.size * -1);
}

bool ReferenceRound::may_take_within(const Grant& victim, const Claim& claim) const {
  const QueueIndex leaf = leaf_of(claim);
  const ReferenceModel::App& holder = model_.apps.at(victim.application);
  const ReferenceModel::App& claimant = model_.apps.at(claim.entry.application);
  const Ordering ordering = plan_.queues[leaf].ordering;
  const bool is_fifo = ordering != Ordering::kFair && ordering != Ordering::kDominant;
  const bool is_one_user = holder.spec.user == claimant.spec.user;
  if (plan_.queues[leaf].preemption.is_protected_within || &holder == &claimant) {
    return false;
  }
  if (!is_fifo && (is_one_user || plan_.flavour == Flavour::kFair)) {
    std::map<AppRef, Resources> held;
    for (const auto& [ref, grant] : draft_.grants) {
      held[grant.application] += grant.size;
    }
    return rules_.share(held[victim.application] - victim.size) >=
           rules_.share(held[claim.entry.application] + claim.entry.size);
  }
  if (is_fifo && (is_one_user ||
                  (settings_.priority_first && holder.spec.priority != claimant.spec.priority))) {
    return holder.spec.priority < claimant.spec.priority;
  }
  const std::optional<Resources> limit = rules_.user_limit(holder);
  const Resources held = rules_.usage(leaf, holder.spec.user).used;
  return limit && rules_.share(held - victim.size) >= rules_.share(*limit) &&
         (!settings_.is_conservative_within || is_over_in_each(victim, held - *limit)) &&
         rules_.share(rules_.usage(leaf, claimant.spec.user).used + claim.entry.size) <=
             rules_.share(*rules_.user_limit(claimant));
}

// Tries every set of the candidates from `from` on.
bool ReferenceRound::find_victims(Claim& claim, const std::vector<ContainerRef>& candidates,
                                  std::size_t from) {
  bool is_found = could_start(claim.entry, claim.node);
  std::set<std::tuple<AppRef, NodeRef, decltype(Resources::amounts), bool>> tried;
  for (std::size_t index = from; index < candidates.size() && !is_found; ++index) {
    Grant& grant = draft_.grants.at(candidates[index]);
    if (tried.emplace(grant.application, grant.node, grant.size.amounts, grant.is_borrowed)
            .second &&
        may_take(candidates[index], claim)) {
      const Resources size = std::exchange(grant.size, {});
      is_found = find_victims(claim, candidates, index + 1);
      grant.size = size;
    }
  }
  return is_found;
}

bool ReferenceRound::could_claim(const Entry& entry, Grounds grounds) {
  Claim claim{.entry = entry, .grounds = grounds};
  const auto is_ready = [&](const auto& node) { return could_start(entry, node.first); };
  if (!has_grounds(entry, grounds) || allowance(leaf_of(claim), grounds) <= 0 ||
      std::ranges::any_of(model_.nodes, is_ready)) {
    return false;
  }
  std::vector<ContainerRef> takeable;
  for (const auto& [ref, grant] : draft_.grants) {
    if (may_take(ref, claim)) {
      takeable.push_back(ref);
    }
  }
  for (const auto& [node, spec] : model_.nodes) {
    claim.node = node;
    claim.victims = takeable;
    // Those on other nodes are of use only under a maximum.
    if (rules_.is_under_maximums(entry)) {
      std::erase_if(claim.victims, [&](auto ref) { return draft_.grants.at(ref).node != node; });
    }
    // Above the guarantees each victim moves the line for the next, and no order is promised.
    const auto is_enough = [&](ContainerRef ref) { return works({entry, grounds, node, {ref}}); };
    const bool is_owed = grounds == Grounds::kGuarantee || grounds == Grounds::kPriority;
    if (!claim.victims.empty() && works(claim, false) &&
        (is_owed ? find_victims(claim, claim.victims, 0)
                 : std::ranges::any_of(claim.victims, is_enough))) {
      return true;
    }
  }
  return false;
}

// The limits on a round always let one claim through.
std::string ReferenceRound::find_missed_claim() {
  if (!met_.empty()) {
    return "";
  }
  for (const auto& [ref, app] : model_.apps) {
    for (const auto& [key, request] : app.requests) {
      for (const Grounds grounds :
           {Grounds::kGuarantee, Grounds::kPriority, Grounds::kBalance, Grounds::kWithinQueue}) {
        if (rules_.stands_in_line(app, request) && could_claim({ref, key, request.size}, grounds)) {
          return fmt::format("a request of {} in {} starves, with grounds {} for a claim",
                             plan_.resource_types.describe(request.size), app.queue,
                             std::to_underlying(grounds));
        }
      }
    }
  }
  return "";
}

}  // namespace heddle::scheduler
