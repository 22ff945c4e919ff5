#include "node/logs/aggregation/aggregator.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/text.h"

namespace heddle::node {
namespace {

constexpr Duration kFirstUploadRetry = std::chrono::seconds(1);
constexpr Duration kLongestUploadRetry = std::chrono::minutes(5);

// Hadoop's manager takes FAILED for the last word, so a passing fault is not called that.
constexpr int kFailuresBeforeFailed = 3;

constexpr std::size_t kMostUploadDiagnosticsBytes = 1000;

FileFilter filter_or_all(const LogRecord& record, const FileChoice& choice) {
  Result<FileFilter> filter = FileFilter::of(choice);
  if (!filter) {
    log::warn("A pattern of {} leaves no log out: {}", to_string(record.tenant.application),
              filter.error().message);
  }
  return std::move(filter).value_or(FileFilter());
}

}  // namespace

Aggregator::Aggregator(const AggregationSettings& settings, const LogFiles& files, Journal& journal,
                       Executor& clerk, Listener listener)
    : journal_(journal),
      clerk_(clerk),
      listener_(std::move(listener)),
      tools_{settings, files, listener_.is_held, stop_.get_token()},
      uploaders_(settings.threads) {}

Aggregator::~Aggregator() { stop_.request_stop(); }

void Aggregator::open(const std::shared_ptr<const LogRecord>& record) {
  Application& application = applications_[record->tenant.application];
  application.record = record;
  application.done = nullptr;
  application.has_news = true;
  application.alarm = 0;
  take_recalled(application);
  read_terms(application);
  if (application.rolled) {
    upload_after(application, tools_.settings.roll_interval);
  }
}

void Aggregator::take_recalled(Application& application) {
  const ApplicationId& id = application.record->tenant.application;
  auto next = recalled_.lower_bound({.attempt = {id}});
  for (; next != recalled_.end() && next->first.attempt.application == id;
       next = recalled_.erase(next)) {
    if (next->second.is_settled) {
      application.settled.insert(next->first);
    } else {
      application.sent[next->first] = std::move(next->second.sent);
    }
  }
}

void Aggregator::settle(Application& application, const ContainerId& container) {
  application.settled.insert(container);
  application.sent.erase(container);
  journal_.save(container, SavedUpload{.is_settled = true});
}

void Aggregator::read_terms(Application& application) const {
  const AggregationSettings& site = tools_.settings;
  const LogRecord& record = *application.record;
  const LogTerms& terms = record.terms;
  const std::string parameters = terms.policy_parameters.value_or(site.policy_parameters);
  std::optional<LogPolicy> policy = LogPolicy::named(terms.policy, parameters);
  if (!policy && !terms.policy.empty()) {
    log::folded(log::Level::kWarn,
                "{} gets the site's log aggregation policy, since Heddle lacks {}",
                to_string(record.tenant.application), terms.policy);
  }
  application.policy =
      policy.value_or(LogPolicy::named(site.policy, parameters).value_or(LogPolicy()));
  application.at_end = filter_or_all(record, terms.at_end);
  application.rolled.reset();
  if (site.roll_interval > Duration::zero() && !terms.rolled.include.empty()) {
    application.rolled = filter_or_all(record, terms.rolled);
  }
}

void Aggregator::start(const ContainerId& container, bool is_master) {
  applications_.at(container.attempt.application).running[container] = is_master;
}

void Aggregator::end(const ContainerId& container, std::int32_t exit_status) {
  const auto found = applications_.find(container.attempt.application);
  if (found == applications_.end()) {
    return;
  }
  Application& application = found->second;
  const auto entry = application.running.extract(container);
  if (entry && !application.policy.chooses(container, entry.mapped(), exit_status)) {
    settle(application, container);
  }
}

void Aggregator::close(const ApplicationId& id, Executor::Task done) {
  const auto found = applications_.find(id);
  if (found == applications_.end()) {
    listener_.reported({.application = id, .status = LogStatus::kSucceeded});
    done();
    journal_.forget_uploads(id);
    return;
  }
  Application& application = found->second;
  application.done = std::move(done);
  application.running.clear();
  application.has_news = true;
  application.failures = 0;
  begin_upload(application);
}

void Aggregator::when_idle(Executor::Task then) {
  if (uploads_ == 0) {
    then();
  } else {
    idle_ = std::move(then);
  }
}

void Aggregator::upload_after(Application& application, Duration delay) {
  application.alarm = ++alarms_;
  clerk_.after(delay, [this, id = application.record->tenant.application, alarm = alarms_] {
    if (const auto found = applications_.find(id);
        found != applications_.end() && found->second.alarm == alarm) {
      begin_upload(found->second);
    }
  });
}

// A container is announced before its folder is made. So by the time that the list is back, we
// know which of those in it are running.
void Aggregator::begin_upload(Application& application) {
  if (std::exchange(application.is_uploading, true)) {
    return;
  }
  ++uploads_;
  application.has_news = false;
  uploaders_.run(
      [this, id = application.record->tenant.application] { return tools_.files.containers(id); },
      clerk_,
      [this, &application](Result<std::set<ContainerId>> containers) {
        if (containers) {
          send(application, *containers);
        } else {
          end_upload(application, std::unexpected(std::move(containers).error()));
        }
      });
}

void Aggregator::send(Application& application, const std::set<ContainerId>& containers) {
  Upload upload{.record = application.record,
                .at_end = application.at_end,
                .rolled = application.rolled,
                .is_last = static_cast<bool>(application.done)};
  for (const ContainerId& id : containers) {
    const auto running = application.running.find(id);
    const bool has_ended = running == application.running.end();
    if (has_ended ? !application.settled.contains(id)
                  : application.rolled && application.policy.chooses(id, running->second, 0)) {
      upload.containers.push_back({.id = id, .has_ended = has_ended, .sent = application.sent[id]});
    }
  }
  uploaders_.run(
      [this, upload = std::move(upload)]() mutable {
        return upload_logs(tools_, std::move(upload));
      },
      clerk_, [this, &application](auto outcome) { end_upload(application, std::move(outcome)); });
}

void Aggregator::end_upload(Application& application,
                            Result<std::vector<ContainerUpload>> outcome) {
  std::optional<Error> failure;
  if (!outcome) {
    failure = outcome.error();
  }
  for (ContainerUpload& container : std::move(outcome).value_or(std::vector<ContainerUpload>())) {
    if (container.has_ended && !container.problem) {
      settle(application, container.id);
    } else {
      if (!application.settled.contains(container.id)) {
        journal_.save(container.id, SavedUpload{.sent = container.sent});
      }
      application.sent[container.id] = std::move(container.sent);
      failure = failure ? failure : container.problem;
    }
  }
  application.is_uploading = false;
  go_on(application, failure);
  if (--uploads_ == 0 && idle_) {
    std::exchange(idle_, nullptr)();
  }
}

void Aggregator::go_on(Application& application, const std::optional<Error>& failure) {
  const ApplicationId id = application.record->tenant.application;
  if (application.done && application.has_news) {
    begin_upload(application);
  } else if (failure) {
    note_failure(application, *failure);
    const Duration delay = kFirstUploadRetry * (1 << std::min(application.failures - 1, 20));
    upload_after(application, std::min(delay, kLongestUploadRetry));
  } else if (application.done) {
    log::info("The logs of {} are uploaded", to_string(id));
    listener_.reported({.application = id, .status = LogStatus::kSucceeded});
    application.done();
    journal_.forget_uploads(id);
    applications_.erase(id);
  } else {
    application.failures = 0;
    application.last_failure.clear();
    listener_.reported({.application = id, .status = LogStatus::kRunning});
    if (application.rolled) {
      upload_after(application, tools_.settings.roll_interval);
    }
  }
}

void Aggregator::note_failure(Application& application, const Error& failure) {
  const ApplicationId& id = application.record->tenant.application;
  const std::string cause = keep_tail(printable(failure.message), kMostUploadDiagnosticsBytes);
  if (std::exchange(application.last_failure, cause) != cause) {
    log::folded(log::Level::kWarn, "The logs of {} stay here until they can be uploaded to {}: {}",
                to_string(id), to_string(tools_.settings.remote.root), cause);
  }
  const bool is_lasting = ++application.failures >= kFailuresBeforeFailed && application.done;
  listener_.reported({id, is_lasting ? LogStatus::kFailed : LogStatus::kRunningWithFailure, cause});
}

}  // namespace heddle::node
