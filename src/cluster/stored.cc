#include "cluster/stored.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace heddle::cluster {
namespace {

constexpr std::size_t kMostStoredTextBytes = 64 << 10;
constexpr std::size_t kMostStoredAttempts = 1000;

// Of the attempts before the last, only so many keep any text.
constexpr std::size_t kAttemptsWithText = 20;
constexpr std::size_t kMostEarlierTextBytes = 4 << 10;

template <class Key, class Value>
void apply_changes(const std::map<Key, std::optional<Value>>& changes, std::map<Key, Value>& to) {
  for (const auto& [key, value] : changes) {
    if (value) {
      to.insert_or_assign(key, *value);
    } else {
      to.erase(key);
    }
  }
}

std::vector<Attempt> abridged(const std::vector<Attempt>& attempts) {
  std::vector<Attempt> kept;
  for (std::size_t age = std::min(attempts.size(), kMostStoredAttempts); age-- > 0;) {
    Attempt& attempt = kept.emplace_back(attempts[attempts.size() - 1 - age]);
    if (age > kAttemptsWithText) {
      attempt.diagnostics = {};
      attempt.registration = {};
    } else {
      attempt.diagnostics =
          keep_tail(attempt.diagnostics, age == 0 ? kMostStoredTextBytes : kMostEarlierTextBytes);
    }
  }
  return kept;
}

}  // namespace

bool StoredApplication::is_live() const {
  using enum AttemptState;
  const AttemptState last = attempts.empty() ? kFailed : attempts.back().state;
  return last != kFailed && last != kFinished && last != kKilled;
}

void StoredState::apply(const Write& write) {
  eras = write.eras.value_or(eras);
  apply_changes(write.applications, applications);
  apply_changes(write.launches, launches);
  apply_changes(write.nodes, nodes);
  for (const auto& [name, bytes] : write.memos) {
    memos[name] = bytes;
  }
}

StoredApplication to_stored(const Application& application, LogStatus logs) {
  StoredApplication stored{.submission = application.submission,
                           .user = application.user,
                           .is_unmanaged = application.is_unmanaged,
                           .state = application.state,
                           .final_status = application.final_status,
                           .diagnostics = keep_tail(application.diagnostics, kMostStoredTextBytes),
                           .submitted = application.submitted,
                           .launched = application.launched,
                           .finished = application.finished,
                           .expires = application.expires,
                           .resource_seconds = application.meter.total(),
                           .preempted = application.preempted,
                           .kept = application.kept,
                           .logs = logs,
                           .master_label = application.master_label,
                           .attempts = abridged(application.attempts)};
  stored.submission.master_rows = {};
  stored.submission.launch = nullptr;
  return stored;
}

Application from_stored(StoredApplication stored, Timestamp now) {
  return {.submission = std::move(stored.submission),
          .user = std::move(stored.user),
          .is_unmanaged = stored.is_unmanaged,
          .final_status = stored.final_status,
          .progress = is_final(stored.state) ? 1.F : 0.F,
          .diagnostics = std::move(stored.diagnostics),
          .submitted = stored.submitted,
          .launched = stored.launched,
          .finished = stored.finished,
          .expires = stored.expires,
          .meter = Meter(stored.resource_seconds, now),
          .preempted = stored.preempted,
          .kept = std::move(stored.kept),
          .logs = LogProgress(stored.logs),
          .master_label = std::move(stored.master_label),
          .attempts = std::move(stored.attempts)};
}

}  // namespace heddle::cluster
