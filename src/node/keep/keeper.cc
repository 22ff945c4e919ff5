#include "node/keep/keeper.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/clock.h"
#include "base/log.h"

namespace heddle::node {
namespace {

// Deadlines are on the wall clock, which may jump.
constexpr Duration kLongestSleep = std::chrono::minutes(1);

std::string describe_end(const Shelf::Item& item) {
  return item.granted >= kKeepForEver ? "until the room is needed"
                                      : "until " + describe_utc(item.until());
}

std::string sentences(const std::string& first, const std::string& second) {
  return first + (first.empty() || second.empty() ? "" : " ") + second;
}

}  // namespace

Keeper::Keeper(Tools tools, KeepRules rules)
    : tools_(std::move(tools)),
      rules_(rules),
      wishes_(tools_.threads, tools_.disks,
              {.find_tags = tools_.find_tags, .changed = [this](const ApplicationId& application) {
                 for (auto& [id, container] : applications_.at(application).containers) {
                   hold_logs_if_wanted(id, container);
                 }
               }}) {}

void Keeper::restore(const Past& past) {
  for (const auto& [id, delay] : past.keep_commands) {
    wishes_.command(id, {.is_administrator = true}, delay);
  }
  for (const auto& [id, saved] : past.kept) {
    Application& application = applications_[id.attempt.application];
    application.user = saved.tenant.user;
    application.containers[id] = {.tenant = saved.tenant, .holds_logs = true};
    tools_.logs.hold(id);
    shelf_.put(id, {saved.ended, saved.wished, rules_.grant(saved.wished), saved.footprint});
  }
  // The last run may not have finished removing the rest of a closed application.
  for (const auto& [id, application] : applications_) {
    if (!past.applications.contains(id)) {
      tools_.threads.deleter.post(
          [this, tenant = application.containers.begin()->second.tenant, spared = close(id)] {
            warn_if_failed(tools_.disks.empty_application(tenant, spared));
          });
    }
  }
  enforce();
}

void Keeper::save(const ContainerId& id) {
  const Shelf::Item& item = *shelf_.find(id);
  tools_.journal.save(id, SavedKeeping{find(id)->tenant, item.ended, item.wished, item.footprint});
}

void Keeper::set_rules(KeepRules rules) {
  rules_ = rules;
  for (const auto& [id, item] : shelf_.items()) {
    shelf_.set_delay(id, item.wished, rules_.grant(item.wished));
  }
  enforce();
}

void Keeper::enter(const Grant& grant, const Tenant& tenant, Wish own,
                   const std::vector<Link>& links) {
  Application& application = applications_[tenant.application];
  application.user = tenant.user;
  application.is_closed = false;
  Container& container = application.containers[grant.id] = {tenant, std::move(own)};
  wishes_.learn_from(grant, tenant, links);
  hold_logs_if_wanted(grant.id, container);
}

// Already while it runs, or a rolling upload would remove what it has sent.
void Keeper::hold_logs_if_wanted(const ContainerId& id, Container& container) {
  if (!container.holds_logs && rules_.grant(wish_of(id).delay(true)) > Duration(0)) {
    container.holds_logs = true;
    tools_.logs.hold(id);
  }
}

void Keeper::decide(const ContainerId& id, bool has_failed, Decided done) {
  if (find(id) == nullptr) {
    done({});
    return;
  }
  wishes_.when_known(id.attempt.application,
                     [this, pending = Case{id, has_failed, wall_now(), std::move(done)}]() mutable {
                       weigh(std::move(pending));
                     });
}

void Keeper::weigh(Case pending) {
  const ContainerId id = pending.id;
  if (rules_.grant(wish_of(id).delay(pending.has_failed)) == Duration(0)) {
    let_go(std::move(pending));
    return;
  }
  Container& container = applications_.at(id.attempt.application).containers.at(id);
  hold_logs_if_wanted(id, container);
  auto work = [this, id, tenant = container.tenant, resources = tools_.cache.held_by(id),
               budget = rules_.budget_bytes]() -> Result<Footprint> {
    HEDDLE_TRY(tools_.launcher.remove_credentials(id, tenant));
    return measure(tools_.disks, tools_.logs.files(), id, tenant, resources, budget);
  };
  tools_.threads.measurers.run(
      std::move(work), tools_.threads.owner,
      [this, pending = std::move(pending)](Result<Footprint> footprint) mutable {
        shelve(std::move(pending), std::move(footprint));
      });
}

void Keeper::shelve(Case pending, Result<Footprint> footprint) {
  const ContainerId id = pending.id;
  if (footprint && footprint->bytes() > rules_.budget_bytes) {
    footprint = fail("they take more than the {} MB that {} allows for all kept files",
                     rules_.budget_bytes / config::kMegabyte, kKeepBudgetKey);
  }
  if (!footprint) {
    let_go(std::move(pending),
           fmt::format("The files of {} are not kept on node {}: {}.", to_string(id),
                       to_string(tools_.node.id), footprint.error().message));
    return;
  }
  const Duration wished = wish_of(id).delay(pending.has_failed);
  Shelf::Item item{pending.ended, wished, rules_.grant(wished), *std::move(footprint)};
  const std::string place = fmt::format(
      "The files of {} are kept on node {} in {} {}.", to_string(id), to_string(tools_.node.id),
      folder_of(id, find(id)->tenant).string(), describe_end(item));
  log::info("{}", place);
  shelf_.put(id, std::move(item));
  save(id);
  pending.done({.is_kept = true, .note = sentences(place, remarks_on(pending))});
  enforce();
}

void Keeper::let_go(Case pending, const std::string& reason) {
  const ContainerId id = pending.id;
  std::string remarks = remarks_on(pending);
  if (reason.empty() && !remarks.empty()) {
    remarks = fmt::format("Node {} keeps no files. {}", to_string(tools_.node.id), remarks);
  }
  if (applications_.at(id.attempt.application).containers.extract(id).mapped().holds_logs) {
    tools_.logs.release(id);
  }
  pending.done({.note = sentences(reason, remarks)});
}

std::string Keeper::remarks_on(const Case& pending) const {
  const Wish wish = wish_of(pending.id);
  const std::string slip =
      wish.malformed.empty()
          ? ""
          : fmt::format("The wish \"{}\" is malformed, and is ignored: give a number of seconds.",
                        wish.malformed);
  return sentences(rules_.explain(wish.delay(pending.has_failed)), slip);
}

std::set<std::string> Keeper::close(const ApplicationId& id) {
  tools_.journal.forget_keep_command(id);
  const auto found = applications_.find(id);
  if (found == applications_.end()) {
    return {};
  }
  if (found->second.containers.empty()) {
    applications_.erase(found);
    wishes_.forget(id);
    return {};
  }
  found->second.is_closed = true;
  std::set<std::string> spared{kFileCache};
  for (const auto& [container_id, container] : found->second.containers) {
    spared.insert(to_string(container_id));
  }
  return spared;
}

std::string Keeper::command(const ApplicationId& id, const Asker& asker, Duration delay) {
  wishes_.command(id, asker, delay);
  if (const auto found = applications_.find(id);
      found != applications_.end() && !found->second.is_closed) {
    tools_.journal.save_keep_command(id, delay);
  }
  Duration longest = delay;
  const Timestamp now = wall_now();
  for (const Entry& entry : entries(id)) {
    if (entry.kept != nullptr) {
      const Duration wished = delay == Duration(0) ? delay : now - entry.kept->ended + delay;
      shelf_.set_delay(entry.id, wished, rules_.grant(wished));
      save(entry.id);
      longest = std::max(longest, wished);
    }
  }
  enforce();
  return rules_.explain(std::min(longest, kKeepForEver));
}

// Drops what is due or does not fit, and sees that it is called again in time.
void Keeper::enforce() {
  const Timestamp now = wall_now();
  while (!shelf_.items().empty() && shelf_.first_due().first <= now) {
    drop(shelf_.first_due().second, "their time is up");
  }
  while (shelf_.bytes() > rules_.budget_bytes || shelf_.items().size() > kMostContainers) {
    drop(shelf_.oldest(), "newer ones need their part of the budget");
  }
  if (shelf_.items().empty()) {
    return;
  }
  const Timestamp next = std::min(shelf_.first_due().first, now + kLongestSleep);
  if (alarm_ && *alarm_ <= next) {
    return;
  }
  alarm_ = next;
  tools_.threads.owner.after(next - now, [this, next] {
    if (alarm_ == next) {
      alarm_.reset();
      enforce();
    }
  });
}

bool Keeper::make_room(dev_t device, std::int64_t bytes, std::function<void()> done) {
  const auto find_removal = [&] {
    return std::ranges::find_if(
        removals_, [device](const auto& entry) { return entry.second.footprint.touches(device); });
  };
  // What is on its way out may be enough.
  if (find_removal() == removals_.end()) {
    for (const ContainerId& id : shelf_.oldest_on(device, bytes)) {
      drop(id, "their disk is nearly full");
    }
  }
  const auto removal = find_removal();
  if (removal != removals_.end()) {
    removal->second.waiting.push_back(std::move(done));
  }
  return removal != removals_.end();
}

void Keeper::drop(const ContainerId& id, std::string_view cause) {
  log::info("The kept files of {} are removed: {}", to_string(id), cause);
  const ApplicationId& application_id = id.attempt.application;
  Application& application = applications_.at(application_id);
  const Tenant tenant = std::move(application.containers.extract(id).mapped().tenant);
  tools_.journal.forget_keeping(id);
  removals_[id].footprint = shelf_.take(id).footprint;
  tools_.logs.release(id);
  tools_.cache.release(id);
  const bool is_last = application.is_closed && application.containers.empty();
  if (is_last) {
    tools_.cache.forget(application_id);
    close(application_id);
  } else if (application.is_closed) {
    tools_.cache.shed(application_id);
  }
  auto remove = [this, id, tenant, is_last] {
    warn_if_failed(is_last ? tools_.disks.remove_application(tenant)
                           : tools_.launcher.clean_up(id, tenant));
  };
  tools_.threads.deleter.run(std::move(remove), tools_.threads.owner, [this, id] {
    tools_.logs.when_swept(tools_.threads.owner, [this, id] { end_removal(id); });
  });
}

void Keeper::end_removal(const ContainerId& id) {
  const auto removal = removals_.extract(id);
  for (const std::function<void()>& done : removal.mapped().waiting) {
    done();
  }
}

std::optional<std::string> Keeper::owner_of(const ApplicationId& id) const {
  const auto found = applications_.find(id);
  return found == applications_.end() ? std::nullopt : std::optional(found->second.user);
}

std::vector<Keeper::Entry> Keeper::entries(const ApplicationId& id) const {
  std::vector<Entry> listed;
  if (const auto found = applications_.find(id); found != applications_.end()) {
    for (const auto& [container_id, container] : found->second.containers) {
      listed.push_back(
          {container_id, folder_of(container_id, container.tenant), shelf_.find(container_id)});
    }
  }
  return listed;
}

std::optional<std::pair<OwnFiles, Path>> Keeper::files_of(const ContainerId& id) const {
  const Container* container = find(id);
  if (container == nullptr) {
    return std::nullopt;
  }
  const Tenant& tenant = container->tenant;
  std::vector<Path> roots;
  for (const std::size_t disk : tenant.disks) {
    roots.push_back(tools_.disks.application_path(disk, tenant));
  }
  for (const Stored& stored : tools_.cache.held_by(id)) {
    roots.push_back(stored.path.parent_path());
  }
  return std::pair(OwnFiles(tools_.disks, tenant.identity, roots), folder_of(id, tenant));
}

Wish Keeper::wish_of(const ContainerId& id) const {
  const ApplicationId& application = id.attempt.application;
  return wishes_.of(application, applications_.at(application).containers.at(id).own);
}

const Keeper::Container* Keeper::find(const ContainerId& id) const {
  const auto application = applications_.find(id.attempt.application);
  if (application == applications_.end()) {
    return nullptr;
  }
  const auto found = application->second.containers.find(id);
  return found == application->second.containers.end() ? nullptr : &found->second;
}

Path Keeper::folder_of(const ContainerId& id, const Tenant& tenant) const {
  return tools_.disks.application_path(tenant.disk_of(id), tenant) / to_string(id);
}

}  // namespace heddle::node
