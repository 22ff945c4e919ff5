#include "scheduler/ledger.h"

#include <algorithm>
#include <utility>

namespace heddle::scheduler {
namespace {

// The least whole percentage of the limit's base that makes room for `needed`, if there is one.
std::optional<Ratio> sufficient_share(const Resources& needed, const MasterLimit& limit,
                                      const Measure& measure) {
  for (std::int64_t percent = 1; percent <= 100; ++percent) {
    const Ratio share = Ratio::percent(percent);
    if (measure.fits(needed, measure.round_up(scale_up(limit.base, share)))) {
      return share;
    }
  }
  return std::nullopt;
}

}  // namespace

Ledger::Ledger(std::shared_ptr<const QueuePlan> plan)
    : plan_(std::move(plan)), measure_(*plan_), accounts_(plan_->queues.size()) {}

void Ledger::set_total(const Resources& total) {
  total_ = total;
  const std::vector<QueueLimits> limits = compute_limits(*plan_, total);
  for (QueueIndex queue = 0; queue < accounts_.size(); ++queue) {
    accounts_[queue].limits = limits[queue];
  }
}

MemberRef Ledger::join(QueueIndex leaf, const std::string& user) {
  MemberRef& member = accounts_[leaf].members[user];
  if (!member) {
    member = members_.insert({.user = user, .queue = leaf});
  }
  ++members_[member].applications;
  count_application(leaf, 1);
  return member;
}

void Ledger::leave(MemberRef member) {
  Member& leaving = members_[member];
  count_application(leaving.queue, -1);
  if (--leaving.applications == 0) {
    accounts_[leaving.queue].members.erase(leaving.user);
    members_.erase(member);
  }
}

void Ledger::count_application(QueueIndex leaf, std::int64_t count) {
  for (std::optional queue = leaf; queue; queue = plan_->queues[*queue].parent) {
    accounts_[*queue].applications += count;
  }
}

void Ledger::charge(MemberRef member, auto change) {
  Member& charged = members_[member];
  change(charged.usage);
  for (std::optional queue = charged.queue; queue; queue = plan_->queues[*queue].parent) {
    change(accounts_[*queue].usage);
  }
}

void Ledger::add_containers(MemberRef member, const Resources& size, std::int64_t count) {
  charge(member, [&](Usage& usage) { usage.add_containers(size, count); });
}

void Ledger::add_pending(MemberRef member, const Resources& size, std::int64_t count) {
  charge(member, [&](Usage& usage) { usage.add_pending(size, count); });
}

void Ledger::add_masters(MemberRef member, const Resources& size, std::int64_t count) {
  members_[member].admitted += count;
  charge(member, [&](Usage& usage) { usage.masters += size * count; });
}

void Ledger::add_usage(MemberRef member, const Usage& usage, std::int64_t times) {
  charge(member, [&](Usage& sum) { sum.add(usage, times); });
}

QueueRank Ledger::rank(QueueIndex queue) const {
  const Account& ranked = accounts_[queue];
  return rank_queue(queue, measure_.share(ranked.usage.used, total_),
                    measure_.share(ranked.limits.guarantee, total_));
}

Resources Ledger::room_on_path(QueueIndex queue) const {
  Resources least = room(queue);
  for (auto above = plan_->queues[queue].parent; above; above = plan_->queues[*above].parent) {
    least = min_each(least, room(*above));
  }
  return least;
}

bool Ledger::is_over_limit(MemberRef member) const {
  const Member& user = members_[member];
  const std::optional<Resources>& limit = accounts_[user.queue].limits.per_user;
  return limit && measure_.share(user.usage.used, total_) > measure_.share(*limit, total_);
}

MasterLimit Ledger::master_limit(QueueIndex leaf) const {
  const Account& queue = accounts_[leaf];
  const Resources reach = measure_.round_down(queue.usage.used + room_on_path(leaf));
  return queue_master_limit(plan_->queues[leaf], queue.limits, reach, measure_);
}

MasterLimit Ledger::member_master_limit(QueueIndex leaf) const {
  return user_master_limit(plan_->queues[leaf], accounts_[leaf].limits, measure_);
}

bool Ledger::admits_master(MemberRef member, const Resources& size) const {
  const Member& user = members_[member];
  const Resources& masters = accounts_[user.queue].usage.masters;
  // A queue's first master is always let in, or a small queue could run nothing.
  return masters == Resources() ||
         (measure_.fits(size, master_limit(user.queue).limit - masters) &&
          measure_.fits(size, member_master_limit(user.queue).limit - user.usage.masters));
}

Resources Ledger::headroom(MemberRef member) const {
  const Member& user = members_[member];
  const Account& queue = accounts_[user.queue];
  // Above its guarantee, YARN promises a queue only the next container.
  const Resources promised =
      max_each(measure_.round_up(queue.limits.guarantee), queue.usage.used + measure_.minimum());
  const Resources limit = min_each(promised, queue.limits.per_user.value_or(promised));
  const Resources room = min_each(limit - user.usage.used, room_on_path(user.queue));
  return measure_.round_down(max_each(room, Resources()));
}

Outcome<> Ledger::check_application(QueueIndex leaf, const std::string& user) const {
  const QueueSpec& spec = plan_->queues[leaf];
  const Account& queue = accounts_[leaf];
  if (spec.stopped) {
    return refuse(FaultKind::kRefused, "Queue {} is STOPPED and takes no applications", spec.path);
  }
  if (queue.applications >= spec.maximum_applications.value) {
    return refuse(FaultKind::kRefused, "Queue {} already has {} applications and may have {} ({})",
                  spec.path, queue.applications, spec.maximum_applications.value,
                  spec.maximum_applications.origin.key);
  }
  const auto member = queue.members.find(user);
  const std::int64_t own =
      member == queue.members.end() ? 0 : members_[member->second].applications;
  if (own >= maximum_applications_per_user(spec)) {
    return refuse(
        FaultKind::kRefused,
        "Queue {} already has {} applications from user {}, who may have {} ({} times {})",
        spec.path, own, user, maximum_applications_per_user(spec),
        spec.maximum_applications.origin.key, spec.user_limit_factor.origin.key);
  }
  return {};
}

std::optional<UserLimitReached> Ledger::check_user(MemberRef member) const {
  if (!is_over_limit(member)) {
    return std::nullopt;
  }
  const Member& user = members_[member];
  const QueueSpec& spec = plan_->queues[user.queue];
  const QueueLimits& limits = accounts_[user.queue].limits;
  const std::size_t type = measure_.dominant_type(user.usage.used, total_);
  return UserLimitReached{.queue = spec.path,
                          .user = user.user,
                          .excess = {type, user.usage.used[type], (*limits.per_user)[type]},
                          .guarantee = limits.guarantee[type],
                          .factor = {*spec.user_limit_factor.value, spec.user_limit_factor.origin}};
}

std::optional<MasterShareReached> Ledger::check_master(MemberRef member,
                                                       const Resources& size) const {
  if (admits_master(member, size)) {
    return std::nullopt;
  }
  const Member& user = members_[member];
  const Resources& all_held = accounts_[user.queue].usage.masters;
  const MasterLimit for_all = master_limit(user.queue);
  const MasterLimit for_user = member_master_limit(user.queue);
  const bool only_user = measure_.fits(size, for_all.limit - all_held);
  const MasterLimit& binding = only_user ? for_user : for_all;
  const Resources& held = only_user ? user.usage.masters : all_held;
  const std::size_t type = measure_.lacking(size, binding.limit - held).value();

  const auto enough_for_all = sufficient_share(all_held + size, for_all, measure_);
  const auto enough_for_user = sufficient_share(user.usage.masters + size, for_user, measure_);
  return MasterShareReached{.queue = plan_->queues[user.queue].path,
                            .user = only_user ? std::optional(user.user) : std::nullopt,
                            .excess = {type, held[type], binding.limit[type]},
                            .base = binding.base[type],
                            .share = plan_->queues[user.queue].maximum_master_share,
                            .sufficient_share = enough_for_all && enough_for_user
                                                    ? std::max(enough_for_all, enough_for_user)
                                                    : std::nullopt};
}

std::optional<QueueMaximumReached> Ledger::check_maximum(QueueIndex queue,
                                                         const Resources& size) const {
  const Account& checked = accounts_[queue];
  const auto beyond_maximum = measure_.lacking(size, checked.limits.maximum);
  const auto type = beyond_maximum ? beyond_maximum : measure_.lacking(size, room(queue));
  if (!type) {
    return std::nullopt;
  }
  return QueueMaximumReached{
      .queue = plan_->queues[queue].path,
      .excess = {*type, checked.usage.used[*type], checked.limits.maximum[*type]},
      .share = plan_->queues[queue].maximum_capacity,
      .never_fits = beyond_maximum.has_value()};
}

}  // namespace heddle::scheduler
