// Who may read and edit the queues through scheduler-conf, and the audit of that.

#include "manager/scheduler_conf.h"

#include <absl/strings/str_join.h>

#include "base/text.h"
#include "manager/acts.h"
#include "manager/requests.h"
#include "web/scheduler_conf.h"

namespace heddle::manager {
namespace {

using config::QueueChange;

std::string describe_change(const QueueChange& change) {
  const auto joined = [](const config::Site::Pairs& pairs) {
    return absl::StrJoin(pairs, ",", absl::PairFormatter("="));
  };
  std::vector<std::string> words;
  words.reserve(change.removals.size());
  for (const std::string& path : change.removals) {
    words.push_back("-remove " + path);
  }
  for (const auto& [path, settings] : change.additions) {
    words.push_back(fmt::format("-add {}:{}", path, joined(settings)));
  }
  for (const auto& [path, settings] : change.updates) {
    words.push_back(fmt::format("-update {}:{}", path, joined(settings)));
  }
  if (!change.globals.empty()) {
    words.push_back("-global " + joined(change.globals));
  }
  return keep_tail(absl::StrJoin(words, " "), kMaxReportBytes);
}

Outcome<Refresher::Configuration> read_queue_conf(const Context& context, const Actor& actor) {
  HEDDLE_TRY(check_administrator(context, actor));
  Result<Refresher::Configuration> read = context.refresher.configuration();
  if (!read) {
    return refuse(FaultKind::kRefused, "{}", read.error().message);
  }
  return *std::move(read);
}

Outcome<config::Site::Pairs> validate_queue_conf(const Context& context, const Actor& actor,
                                                 const QueueChange& change) {
  HEDDLE_TRY(check_administrator(context, actor));
  Result<Refresher::Configuration> tried = context.refresher.try_edit(change, actor.name);
  if (!tried) {
    return refuse(FaultKind::kRefused, "CapacityScheduler configuration validation failed: {}",
                  tried.error().message);
  }
  return std::move(tried->settings);
}

Outcome<> outcome_of_edit(const Applied& applied) {
  return applied ? *applied : refuse(FaultKind::kRefused, "{}", applied.error().message);
}

Outcome<> change_queue_conf(const Context& context, const Actor& actor, const QueueChange& change) {
  Act act = admin_act(actor, "updateSchedulerConfiguration");
  act.details.emplace_back("CHANGE", describe_change(change));
  return administer(context, act,
                    [&] { return outcome_of_edit(context.refresher.edit(change, actor.name)); });
}

Outcome<> format_queue_conf(const Context& context, const Actor& actor) {
  return administer(context, admin_act(actor, "formatSchedulerConfiguration"),
                    [&] { return outcome_of_edit(context.refresher.drop_edits()); });
}

}  // namespace

void add_scheduler_conf(web::Routes& routes, const Context& context) {
  const auto settings = [&context](const Actor& actor) -> Outcome<config::Site::Pairs> {
    return HEDDLE_TRY(read_queue_conf(context, actor)).settings;
  };
  const auto version = [&context](const Actor& actor) -> Outcome<std::int64_t> {
    return HEDDLE_TRY(read_queue_conf(context, actor)).version;
  };
  const auto shared = std::cref(context);
  web::add_scheduler_conf_api(routes, {.settings = settings,
                                       .version = version,
                                       .validate = std::bind_front(validate_queue_conf, shared),
                                       .change = std::bind_front(change_queue_conf, shared),
                                       .format = std::bind_front(format_queue_conf, shared)});
}

}  // namespace heddle::manager
