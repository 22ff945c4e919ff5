#include "node/limits/monitor.h"

#include <algorithm>
#include <limits>

#include "base/clock.h"
#include "base/log.h"

namespace heddle::node {
namespace {

using config::kMegabyte;

// How soon a container that seems to be over its limit is looked at again.
constexpr Duration kSecondLook{200};

std::int64_t physical_limit(const Monitor::Subject& subject) {
  return subject.size.memory_mb() * kMegabyte;
}

// Spark looks for the form "N MB of N MB physical memory used" in order to give its advice.
Ending excess(std::int32_t status, const ContainerId& id, std::int64_t peak, std::int64_t limit) {
  const char* kind = status == exit_status::kExceededPhysicalMemory ? "physical" : "virtual";
  const std::int64_t peak_mb = (peak + kMegabyte - 1) / kMegabyte;
  return {status, fmt::format("Container {} was killed for running beyond its {} memory limit. At "
                              "its peak: {} MB of {} MB {} memory used.",
                              to_string(id), kind, peak_mb, limit / kMegabyte, kind)};
}

Ending physical_excess(const ContainerId& id, const Monitor::Subject& subject, std::int64_t peak) {
  return excess(exit_status::kExceededPhysicalMemory, id, peak, physical_limit(subject));
}

Usage memory_of(const std::vector<ProcessRow>& processes) {
  Usage usage;
  for (const ProcessRow& process : processes) {
    usage += {resident_bytes(process), process.virtual_bytes};
  }
  return usage;
}

std::int64_t ticks_of(const std::vector<ProcessRow>& processes) {
  std::int64_t ticks = 0;
  for (const ProcessRow& process : processes) {
    ticks += process.cpu_ticks;
  }
  return ticks;
}

}  // namespace

void Monitor::start() {
  thread_.post([this] { look(); });
}

void Monitor::watch(const ContainerId& id, Subject subject) {
  thread_.post([this, id, subject = std::move(subject)] { watched_[id] = {.subject = subject}; });
}

void Monitor::forget(const ContainerId& id) {
  thread_.post([this, id] { watched_.erase(id); });
}

void Monitor::resize(const ContainerId& id, const Resources& size) {
  thread_.post([this, id, size] {
    const auto found = watched_.find(id);
    if (found == watched_.end()) {
      return;
    }
    Subject& subject = found->second.subject;
    subject.size = size;
    const Result<bool> fits = subject.group ? confinement_.resize(*subject.group, size) : true;
    subject.has_stale_limit = !fits.has_value();
    if (!fits.has_value()) {
      log::warn("The cgroup of {} keeps its old limit, so its memory is polled: {}", to_string(id),
                fits.error().message);
    } else if (!*fits) {
      const std::int64_t peak = subject.group->peak_bytes().value_or(physical_limit(subject));
      condemn(id, found->second, physical_excess(id, subject, peak));
    }
  });
}

std::optional<Ending> Monitor::verdict(const ContainerId& id, const Subject& subject) const {
  if (!subject.group || !confinement_.bounds_memory() || !subject.group->has_run_out_of_memory()) {
    return std::nullopt;
  }
  Ending ending =
      physical_excess(id, subject, subject.group->peak_bytes().value_or(physical_limit(subject)));
  ending.diagnostics += " It wanted more, which the kernel refused.";
  return ending;
}

Utilization Monitor::utilization() const {
  const std::scoped_lock lock(mutex_);
  return utilization_;
}

void Monitor::look() {
  const Instant now = steady_now();
  Utilization measured{.machine = machine_usage(machine_cpu_, now)};
  bool has_suspects = false;
  if (!watched_.empty()) {
    const Census census;
    for (auto& [id, watched] : watched_) {
      std::vector<ProcessRow> processes = census.family_of(watched.subject.supervisor);
      const double cores = watched.cpu.cores(ticks_of(processes), now);
      // The supervisor has the time of the processes that have ended. Its memory is the node's.
      std::erase_if(processes,
                    [&](const auto& row) { return row.pid == watched.subject.supervisor; });
      Usage usage = memory_of(processes);
      usage.cores = cores / confinement_.cores_for_each_vcore();
      measured.containers += usage;
      if (std::optional<Ending> ending = judge(id, watched, processes, usage)) {
        condemn(id, watched, *std::move(ending));
      }
      has_suspects = has_suspects || watched.is_newly_suspect;
    }
  }
  thread_.after(has_suspects ? std::min(kSecondLook, settings_.interval) : settings_.interval,
                [this] { look(); });
  const std::scoped_lock lock(mutex_);
  utilization_ = measured;
}

void Monitor::condemn(const ContainerId& id, Watched& watched, Ending ending) {
  if (!std::exchange(watched.is_condemned, true)) {
    exceeded_(id, std::move(ending));
  }
}

// A child shows all of its parent's memory until it runs a program of its own. So only processes
// that are there at two looks in a row count, and pages that they share count once.
std::optional<Ending> Monitor::judge(const ContainerId& id, Watched& watched,
                                     const std::vector<ProcessRow>& processes,
                                     const Usage& usage) const {
  const Subject& subject = watched.subject;
  const Births suspects = std::exchange(watched.suspects, {});
  watched.is_newly_suspect = false;
  if (std::optional<Ending> ending = verdict(id, subject)) {
    return ending;
  }
  const bool seems_over = polls_memory(subject) && usage.resident_bytes > physical_limit(subject);
  if (!seems_over && usage.virtual_bytes <= virtual_limit(subject)) {
    return std::nullopt;
  }
  watched.is_newly_suspect = suspects.empty();
  Usage lasting;
  for (const ProcessRow& process : processes) {
    watched.suspects.emplace(process.pid, process.started);
    if (suspects.contains({process.pid, process.started})) {
      lasting += {seems_over ? proportional_bytes(process) : 0, process.virtual_bytes};
    }
  }
  if (lasting.resident_bytes > physical_limit(subject)) {
    return physical_excess(id, subject, lasting.resident_bytes);
  }
  if (lasting.virtual_bytes > virtual_limit(subject)) {
    return excess(exit_status::kExceededVirtualMemory, id, lasting.virtual_bytes,
                  virtual_limit(subject));
  }
  return std::nullopt;
}

bool Monitor::polls_memory(const Subject& subject) const {
  const bool is_bounded = subject.group && confinement_.bounds_memory() && !subject.has_stale_limit;
  return !is_bounded && (settings_.checks_physical || confinement_.bounds_memory());
}

std::int64_t Monitor::virtual_limit(const Subject& subject) const {
  constexpr std::int64_t kNone = std::numeric_limits<std::int64_t>::max() / 2;
  const double bytes =
      static_cast<double>(physical_limit(subject)) * settings_.virtual_ratio.to_double();
  return settings_.checks_virtual && bytes < static_cast<double>(kNone)
             ? static_cast<std::int64_t>(bytes)
             : kNone;
}

}  // namespace heddle::node
