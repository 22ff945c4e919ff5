#include "node/health/health_scripts.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"

namespace heddle::node {
namespace {

using namespace std::chrono_literals;

// It travels in every heartbeat.
constexpr std::size_t kMostHealthReportBytes = 4096;

std::string health_key(std::string_view rest) {
  return fmt::format("yarn.nodemanager.health-checker.{}", rest);
}

}  // namespace

Health::Finding finding_of(const Result<SiteScript::Run>& run) {
  if (!run) {
    return {false, "The health script failed: " + run.error().message};
  }
  const std::string& output = run->output;
  if (run->exit_code != 0 || !(output.starts_with("ERROR") || output.contains("\nERROR"))) {
    return {};
  }
  // Of a long output, the errors matter most.
  const std::size_t first_error = output.starts_with("ERROR") ? 0 : output.find("\nERROR");
  const std::size_t start = output.size() > kMostHealthReportBytes ? first_error : 0;
  return {false, std::string(trim(std::string_view(output).substr(start, kMostHealthReportBytes)))};
}

HealthScripts::HealthScripts(config::Site& site, Executor& executor, Health& health)
    : executor_(executor),
      health_(health),
      must_pass_first_(site.boolean(health_key("run-before-startup"), false)) {
  const Duration usual_interval = site.duration(health_key("interval-ms"), 10min, 1ms, 1ms);
  const Duration usual_timeout = site.duration(health_key("timeout-ms"), 20min);
  for (const std::string& name : site.list(health_key("scripts"), "script")) {
    const std::optional<std::string> path = site.text(health_key(name + ".path"));
    std::vector<std::string> command = site.list(health_key(name + ".opts"));
    const Duration interval =
        site.duration(health_key(name + ".interval-ms"), usual_interval, 1ms, 1ms);
    const Duration timeout = site.duration(health_key(name + ".timeout-ms"), usual_timeout);
    if (!path) {
      continue;
    }
    if (::access(path->c_str(), X_OK) != 0) {
      site.warn(health_key(name + ".path"),
                "names no program that the node can run, and is left out");
      continue;
    }
    command.insert(command.begin(), std::filesystem::absolute(*path));
    checks_.emplace_back(fmt::format("the health script \"{}\"", name), interval, executor,
                         SiteScript::Call{command, site.environment(), timeout});
  }
}

void HealthScripts::start() {
  for (Check& check : checks_) {
    if (must_pass_first_) {
      health_.note(check.name, {false, fmt::format("The first run of {} goes on", check.name)});
    }
    run(check);
  }
}

void HealthScripts::run(Check& check) {
  check.script.run([this, &check](const Result<SiteScript::Run>& outcome) {
    if (outcome && outcome->exit_code != 0) {
      log::folded(log::Level::kWarn, "{} exited with {}, so what it printed does not count",
                  check.script.program(), outcome->exit_code);
    }
    health_.note(check.name, finding_of(outcome));
    executor_.after(check.interval, [this, &check] { run(check); });
  });
}

}  // namespace heddle::node
