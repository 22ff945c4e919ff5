#include "manager/refresher.h"

#include "base/log.h"
#include "config/fair/plan.h"
#include "config/queues.h"
#include "manager/ask_owner.h"
#include "model/placement.h"

namespace heddle::manager {

Refresher::Refresher(Owner& owner, config::Site site, std::shared_ptr<const QueuePlan> plan)
    : owner_(owner),
      site_(std::move(site)),
      in_force_(std::move(plan)),
      rules_need_groups_(needs_groups(in_force_->placement)) {}

Result<> Refresher::refresh() {
  const std::scoped_lock lock(mutex_);
  config::Site site = site_.reload();
  HEDDLE_TRY(read_and_apply(site));
  site_ = std::move(site);
  return {};
}

Result<> Refresher::reload_allocations() {
  const std::scoped_lock lock(mutex_);
  config::Site site = site_;
  site.forget_warnings();
  return read_and_apply(site);
}

Refresher::InForce Refresher::in_force() {
  const std::scoped_lock lock(mutex_);
  return {site_, in_force_};
}

std::vector<std::filesystem::path> Refresher::allocation_files() {
  const std::scoped_lock lock(mutex_);
  if (in_force_->flavour != Flavour::kFair) {
    return {};
  }
  if (in_force_->allocation_files.empty()) {
    return {config::fair::allocation_file(site_)};
  }
  return {in_force_->allocation_files.begin(), in_force_->allocation_files.end()};
}

Refresher::Rules Refresher::hold_rules() {
  return {std::shared_lock(rules_mutex_), rules_need_groups_};
}

Result<> Refresher::read_and_apply(config::Site& site) {
  const std::vector<std::string> busy =
      ask_owner(owner_, [](cluster::Cluster& cluster) { return cluster.busy_leaves(); });
  std::optional<QueuePlan> read =
      config::read_queue_plan(site, in_force_.get(), {busy.begin(), busy.end()});
  HEDDLE_TRY(site.verdict());
  auto plan = std::make_shared<const QueuePlan>(std::move(read).value());

  set_need_for_groups(needs_groups(plan->placement) || needs_groups(in_force_->placement));
  HEDDLE_TRY(ask_owner(owner_, [plan](cluster::Cluster& cluster) { return cluster.replan(plan); }));
  in_force_ = std::move(plan);
  set_need_for_groups(needs_groups(in_force_->placement));
  for (const config::Problem& warning : site.warnings()) {
    log::warn("{}", to_string(warning));
  }
  return {};
}

void Refresher::set_need_for_groups(bool is_needed) {
  const std::scoped_lock lock(rules_mutex_);
  rules_need_groups_ = is_needed;
}

}  // namespace heddle::manager
