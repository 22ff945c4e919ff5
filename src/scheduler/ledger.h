#pragma once

#include <absl/container/btree_map.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/fault.h"
#include "model/queue_plan.h"
#include "model/usage.h"
#include "scheduler/limits.h"
#include "scheduler/measure.h"
#include "scheduler/refs.h"
#include "scheduler/refusal.h"

namespace heddle::scheduler {

// One user in one leaf, for as long as the user has applications there.
struct Member {
  std::string user;
  QueueIndex queue = 0;
  Usage usage;
  std::int64_t applications = 0;
  std::int64_t admitted = 0;  // those that the limit on masters has let in
};

struct Account {
  QueueLimits limits;
  Usage usage;  // a parent's is the sum of its children's
  std::int64_t applications = 0;
  absl::btree_map<std::string, MemberRef> members;
};

// What each queue and user holds and may hold. Placement and explanations ask the same questions
// here, so they cannot disagree.
class Ledger {
 public:
  explicit Ledger(std::shared_ptr<const QueuePlan> plan);

  void set_total(const Resources& total);

  // Counts one more application of the user, or one fewer.
  MemberRef join(QueueIndex leaf, const std::string& user);
  void leave(MemberRef member);

  void add_containers(MemberRef member, const Resources& size, std::int64_t count);
  void add_pending(MemberRef member, const Resources& size, std::int64_t count);
  void add_masters(MemberRef member, const Resources& size, std::int64_t count);
  void add_usage(MemberRef member, const Usage& usage, std::int64_t times);

  [[nodiscard]] const QueuePlan& plan() const { return *plan_; }
  [[nodiscard]] const std::shared_ptr<const QueuePlan>& shared_plan() const { return plan_; }
  [[nodiscard]] const Measure& measure() const { return measure_; }
  [[nodiscard]] const Resources& total() const { return total_; }
  [[nodiscard]] const Account& account(QueueIndex queue) const { return accounts_[queue]; }
  [[nodiscard]] const Slab<Member>& members() const { return members_; }

  // Under the queue's own maximum.
  [[nodiscard]] Resources room(QueueIndex queue) const {
    return accounts_[queue].limits.maximum - accounts_[queue].usage.used;
  }

  [[nodiscard]] QueueRank rank(QueueIndex queue) const;
  [[nodiscard]] bool is_over_limit(MemberRef member) const;
  [[nodiscard]] bool admits_master(MemberRef member, const Resources& size) const;
  [[nodiscard]] MasterLimit master_limit(QueueIndex leaf) const;

  // What YARN tells a master that it could still get.
  [[nodiscard]] Resources headroom(MemberRef member) const;

  // Whether the leaf takes one more application of this user.
  [[nodiscard]] Outcome<> check_application(QueueIndex leaf, const std::string& user) const;

  // The numbers behind the answers above.
  [[nodiscard]] std::optional<UserLimitReached> check_user(MemberRef member) const;
  [[nodiscard]] std::optional<MasterShareReached> check_master(MemberRef member,
                                                               const Resources& size) const;
  [[nodiscard]] std::optional<QueueMaximumReached> check_maximum(QueueIndex queue,
                                                                 const Resources& size) const;

 private:
  // Applies `change` to the usage of the member, and of each queue from its leaf to the root.
  void charge(MemberRef member, auto change);
  void count_application(QueueIndex leaf, std::int64_t count);

  // Under the maximums of the queue and of its ancestors.
  [[nodiscard]] Resources room_on_path(QueueIndex queue) const;
  [[nodiscard]] MasterLimit member_master_limit(QueueIndex leaf) const;

  std::shared_ptr<const QueuePlan> plan_;
  Measure measure_;
  Resources total_;
  std::vector<Account> accounts_;
  Slab<Member> members_;
};

}  // namespace heddle::scheduler
