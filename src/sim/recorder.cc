#include "sim/recorder.h"

#include <algorithm>

namespace heddle::sim {
namespace {

using TraceKind = cluster::TraceEvent::Kind;

constexpr Duration kShortestTask{1};

Task task_of(const cluster::TraceEvent& event) {
  return {.size = event.size, .priority = event.priority, .label = event.label};
}

}  // namespace

void Recorder::note(const cluster::TraceEvent& event) {
  if (event.kind == TraceKind::kSubmitted) {
    submit(event);
  }
  const auto found = open_.find(event.application);
  if (found == open_.end()) {
    return;
  }
  Open& open = found->second;
  switch (event.kind) {
    case TraceKind::kSubmitted: break;
    case TraceKind::kMasterStarted:
      open.master_started = open.master_started.value_or(event.time);
      open.last_busy = event.time;
      break;
    case TraceKind::kWanted: want(open, event); break;
    case TraceKind::kGranted:
      grant(open, event);
      ++size_;
      break;
    case TraceKind::kEnded:
      if (auto ended = open.running.extract(event.container)) {
        end_task(open, std::move(ended.mapped()), event.time);
      }
      break;
    case TraceKind::kInterrupted:
      size_ -= static_cast<std::int64_t>(open.running.erase(event.container));
      break;
    case TraceKind::kFinished: end_job(std::move(open_.extract(found).mapped()), event.time); break;
  }
}

void Recorder::finish(Timestamp now) {
  for (auto& [id, open] : std::exchange(open_, {})) {
    add_unserved(open, now);
    end_job(std::move(open), now);
  }
}

void Recorder::submit(const cluster::TraceEvent& event) {
  const bool is_unmanaged = event.size == Resources();
  open_[event.application] = {
      .job = {.kind = Job::Kind::kDag,
              .name = to_string(event.application),
              .start = std::max(event.time - start_, Duration()),
              .queue = event.queue,
              .user = event.user,
              .label = event.label,
              .priority = event.priority,
              .master = event.size},
      .master_started = is_unmanaged ? std::optional(event.time) : std::nullopt,
      .last_busy = event.time};
}

// A count that falls takes back the newest requests.
void Recorder::want(Open& open, const cluster::TraceEvent& event) {
  const std::pair key(event.priority, event.request_id);
  Demand& demand = open.demands[key];
  demand.kind = task_of(event);
  if (event.count > demand.count) {
    demand.requests.push_back({event.time, event.count - demand.count});
  }
  for (std::int64_t excess = demand.count - event.count; excess > 0;) {
    Request& newest = demand.requests.back();
    const std::int64_t dropped = std::min(excess, newest.count);
    excess -= dropped;
    newest.count -= dropped;
    if (newest.count == 0) {
      demand.requests.pop_back();
    }
  }
  demand.count = event.count;
  if (demand.count == 0) {
    open.demands.erase(key);
  }
}

void Recorder::grant(Open& open, const cluster::TraceEvent& event) {
  Timestamp asked = event.time;
  if (const auto found = open.demands.find({event.priority, event.request_id});
      found != open.demands.end()) {
    Demand& demand = found->second;
    asked = demand.requests.front().time;
    if (--demand.requests.front().count == 0) {
      demand.requests.pop_front();
    }
    if (--demand.count == 0) {
      open.demands.erase(found);
    }
  }
  Task task = task_of(event);
  task.delay = std::max(asked - open.master_started.value_or(asked), Duration());
  open.running[event.container] = {std::move(task), event.time};
}

void Recorder::end_task(Open& open, Running running, Timestamp now) {
  running.task.duration = std::max(now - running.since, kShortestTask);
  open.job.tasks.push_back(std::move(running.task));
  open.last_busy = now;
}

// Nobody knows how long these would have run. They get the mean of the job's tasks that ended, or
// else as long as they have waited.
void Recorder::add_unserved(Open& open, Timestamp now) {
  std::optional<Duration> mean;
  if (const std::vector<Task>& tasks = open.job.tasks; !tasks.empty()) {
    Duration sum{};
    for (const Task& task : tasks) {
      sum += task.duration;
    }
    mean = sum / std::ssize(tasks);
  }
  for (const auto& [key, demand] : open.demands) {
    for (const auto& [time, count] : demand.requests) {
      Task task = demand.kind;
      task.count = count;
      task.delay = std::max(time - open.master_started.value_or(time), Duration());
      task.duration = std::max(mean.value_or(now - time), kShortestTask);
      open.job.tasks.push_back(std::move(task));
      open.last_busy = now;
    }
  }
}

void Recorder::end_job(Open open, Timestamp now) {
  for (auto& [id, running] : open.running) {
    end_task(open, std::move(running), now);
  }
  size_ = std::max<std::int64_t>(size_ - std::ssize(open.job.tasks), 0);
  open.job.span = std::max(now - start_ - open.job.start, Duration());
  open.job.linger = std::max(now - open.last_busy, Duration());
  ended_.push_back(std::move(open.job));
}

}  // namespace heddle::sim
