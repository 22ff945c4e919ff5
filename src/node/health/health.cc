#include "node/health/health.h"

#include "base/clock.h"
#include "base/log.h"

namespace heddle::node {

Health::Health(std::function<void()> changed)
    : changed_(std::move(changed)), checked_(wall_now()) {}

void Health::note(const std::string& check, Finding finding) {
  {
    const std::scoped_lock lock(mutex_);
    checked_ = wall_now();
    if (std::exchange(findings_[check], finding) == finding) {
      return;
    }
  }
  if (finding.text.empty()) {
    log::info("The check of {} finds nothing wrong any more", check);
  } else {
    log::warn("{}{}", finding.is_healthy ? "" : "This node is unhealthy: ", finding.text);
  }
  changed_();
}

HealthReport Health::report() const {
  const std::scoped_lock lock(mutex_);
  HealthReport report{.checked = checked_};
  for (const auto& [check, finding] : findings_) {
    report.is_healthy = report.is_healthy && finding.is_healthy;
    report.text += report.text.empty() || finding.text.empty() ? "" : "; ";
    report.text += finding.text;
  }
  return report;
}

}  // namespace heddle::node
