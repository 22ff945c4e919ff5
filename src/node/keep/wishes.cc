#include "node/keep/wishes.h"

#include <algorithm>

#include "base/log.h"
#include "node/keep/own_files.h"

namespace heddle::node {
namespace {

constexpr std::size_t kMostEarlyCommands = 10'000;
constexpr std::size_t kMostJobXmlBytes = std::size_t{64} << 20;
constexpr Duration kFirstTagPause{250};
constexpr Duration kLongestTagPause = std::chrono::minutes(1);

Result<Wish> wish_in(const Disks& disks, const Tenant& tenant, const Path& file) {
  const UniqueFd xml =
      HEDDLE_TRY(OwnFiles(disks, tenant.identity, {file.parent_path()}).open(file));
  return wish_of_job_xml(HEDDLE_TRY(read_at(xml, 0, kMostJobXmlBytes)));
}

}  // namespace

void Wishes::learn_from(const Grant& grant, const Tenant& tenant, const std::vector<Link>& links) {
  const ApplicationId& id = tenant.application;
  const auto [entry, is_new] = applications_.try_emplace(id);
  Application& application = entry->second;
  if (is_new) {
    for (const EarlyCommand& early : early_) {
      if (early.id == id && early.asker.may_act_for(tenant.user)) {
        application.command = early.delay;
      }
    }
  }
  // A later command comes straight to every node that has had a token.
  if (!application.command) {
    application.command = grant.keep.command;
  }
  application.wish |= wish_of_tags(grant.keep.tags);

  const auto job_xml = std::ranges::find(links, Path("job.xml"), &Link::name);
  if (job_xml != links.end() && !std::exchange(application.has_job_xml, true)) {
    read_job_xml(tenant, job_xml->target, application);
  }
  if (is_new) {
    ++application.look_ups;
    ask_for_tags(id, Duration(0));
  }
}

// Only the first try is waited for, or a port that never answers would hold up every container.
// The others go on while the application is here, since a container may run for days.
void Wishes::ask_for_tags(const ApplicationId& id, Duration last_pause) {
  if (!applications_.contains(id)) {
    return;
  }
  listener_.find_tags(id, [this, id, last_pause](Result<std::vector<std::string>> tags) {
    const bool is_awaited = last_pause == Duration(0);
    if (!tags && is_awaited) {
      log::folded(log::Level::kWarn,
                  "The tags of {}, and any wish among them to keep its files, are not known: {}",
                  to_string(id), tags.error().message);
    }
    if (!tags) {
      const Duration pause = std::clamp(last_pause * 2, kFirstTagPause, kLongestTagPause);
      threads_.owner.after(pause, [this, id, pause] { ask_for_tags(id, pause); });
    }
    if (applications_.contains(id) && (tags || is_awaited)) {
      found(id, tags ? wish_of_tags(*tags) : Wish(), is_awaited);
    }
  });
}

void Wishes::read_job_xml(const Tenant& tenant, const Path& file, Application& application) {
  ++application.look_ups;
  threads_.workers.run([this, tenant, file] { return wish_in(disks_, tenant, file); },
                       threads_.owner,
                       [this, id = tenant.application](const Result<Wish>& wish) {
                         found(id, wish.value_or(Wish()), true);
                       });
}

// An application is not forgotten before its containers have ended, and they wait for this.
void Wishes::found(const ApplicationId& id, const Wish& wish, bool is_awaited) {
  Application& application = applications_.at(id);
  application.wish |= wish;
  listener_.changed(id);
  if (is_awaited && --application.look_ups == 0) {
    for (Executor::Task& task : std::exchange(application.waiting, {})) {
      task();
    }
  }
}

void Wishes::command(const ApplicationId& id, const Asker& asker, Duration delay) {
  if (const auto known = applications_.find(id); known != applications_.end()) {
    known->second.command = delay;
    listener_.changed(id);
    return;
  }
  if (early_.size() == kMostEarlyCommands) {
    early_.pop_front();
  }
  early_.push_back({id, asker, delay});
}

void Wishes::when_known(const ApplicationId& id, Executor::Task task) {
  if (Application& application = applications_.at(id); application.look_ups > 0) {
    application.waiting.push_back(std::move(task));
  } else {
    task();
  }
}

Wish Wishes::of(const ApplicationId& id, const Wish& own) const {
  const Application& application = applications_.at(id);
  if (application.command) {
    return {.always = *application.command};
  }
  Wish wish = own;
  return wish |= application.wish;
}

void Wishes::forget(const ApplicationId& id) { applications_.erase(id); }

}  // namespace heddle::node
