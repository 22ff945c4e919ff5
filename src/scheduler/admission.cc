#include "scheduler/admission.h"

namespace heddle::scheduler {

void Admission::enter(QueueIndex leaf, const Candidate& candidate) {
  const LaneKey key{candidate.member, candidate.master_size.amounts};
  waiting_[leaf][key].emplace(candidate.rank, candidate.application);
  touch(leaf);
}

void Admission::leave(QueueIndex leaf, const Candidate& candidate) {
  Lanes& lanes = waiting_.at(leaf);
  const auto lane = lanes.find(LaneKey{candidate.member, candidate.master_size.amounts});
  lane->second.erase(candidate.rank);
  if (lane->second.empty()) {
    lanes.erase(lane);
  }
  if (lanes.empty()) {
    waiting_.erase(leaf);
    touched_.erase(leaf);
  }
}

void Admission::touch(QueueIndex leaf) {
  if (waiting_.contains(leaf)) {
    touched_.insert(leaf);
  }
}

void Admission::touch_all() {
  for (const auto& [leaf, lanes] : waiting_) {
    touched_.insert(leaf);
  }
}

std::optional<AppRef> Admission::next(const Ledger& ledger, Instant now) {
  if (now >= recheck_at_) {
    recheck_at_ = now + kRecheckInterval;
    touch_all();
  }
  while (!touched_.empty()) {
    if (const auto application = first_admissible(waiting_.at(*touched_.begin()), ledger)) {
      return application;
    }
    touched_.erase(touched_.begin());
  }
  return std::nullopt;
}

std::optional<AppRef> Admission::first_admissible(const Lanes& lanes, const Ledger& ledger) {
  std::optional<std::pair<AppRank, AppRef>> first;
  for (const auto& [key, lane] : lanes) {
    const auto& [member, size] = key;
    const bool is_earlier = !first || lane.begin()->first < first->first;
    if (is_earlier && ledger.admits_master(member, {size})) {
      first = *lane.begin();
    }
  }
  return first ? std::optional(first->second) : std::nullopt;
}

std::optional<Instant> Admission::next_deadline() const {
  return waiting_.empty() ? std::nullopt : std::optional(recheck_at_);
}

}  // namespace heddle::scheduler
