#include "node/own_label.h"

#include "base/log.h"
#include "base/text.h"
#include "model/label_edits.h"

namespace heddle::node {
namespace {

using namespace std::chrono_literals;

std::string provider_key(std::string_view rest = "") {
  return fmt::format("yarn.nodemanager.node-labels.provider{}", rest);
}

Result<std::string> checked_label(std::string label) {
  if (const Outcome<> named = check_label_name(label); !label.empty() && !named) {
    return fail("{}", named.error().message);
  }
  return label;
}

std::string configured_label(config::Site& site) {
  const std::string label_key = provider_key(".configured-node-partition");
  const Result<std::string> label = checked_label(site.text(label_key, ""));
  if (!label) {
    site.reject(label_key, label.error().message);
  }
  return label.value_or("");
}

Result<std::string> reread_label(const config::Site& files) {
  config::Site site = files.reload();
  std::string label = configured_label(site);
  HEDDLE_TRY(site.verdict());
  return label;
}

Result<std::string> label_of(const std::string& program, Result<SiteScript::Run> outcome) {
  const SiteScript::Run run = HEDDLE_TRY(std::move(outcome));
  if (run.exit_code != 0) {
    return fail("{} exited with {}", program, run.exit_code);
  }
  return checked_label(label_in_output(run.output));
}

}  // namespace

std::string label_in_output(std::string_view output) {
  constexpr std::string_view kMark = "NODE_PARTITION:";
  std::string label;
  for (const std::string& line : split_list(output, '\n')) {
    if (line.starts_with(kMark)) {
      label = trim(std::string_view(line).substr(kMark.size()));
    }
  }
  return label;
}

OwnLabel::OwnLabel(config::Site& site, Threads& threads) : threads_(threads) {
  const std::string provider = site.text(provider_key(), "");
  if (provider.empty()) {
    return;
  }
  const std::int64_t interval_ms = site.integer(provider_key(".fetch-interval-ms"), 600'000, {-1});
  if (interval_ms > 0) {
    interval_ = Duration(interval_ms);
  }
  if (to_lower(provider) == "config" || provider.ends_with(".ConfigurationNodeLabelsProvider")) {
    configured_label(site);
    files_ = site;
  } else if (to_lower(provider) == "script" ||
             provider.ends_with(".ScriptBasedNodeLabelsProvider")) {
    read_script_settings(site);
  } else {
    site.reject(provider_key(),
                fmt::format("Heddle cannot load \"{}\"; write config or script", provider));
  }
}

void OwnLabel::read_script_settings(config::Site& site) {
  const std::string path_key = provider_key(".script.path");
  const std::optional<std::string> path = site.text(path_key);
  if (!path || ::access(path->c_str(), X_OK) != 0) {
    site.reject(path_key, "must name a program that the node can run");
    return;
  }
  std::vector<std::string> command = site.list(provider_key(".script.opts"));
  command.insert(command.begin(), std::filesystem::absolute(*path));
  const Duration timeout = site.duration(provider_key(".fetch-timeout-ms"), 20min);
  script_.emplace(threads_.owner, SiteScript::Call{command, site.environment(), timeout});
}

void OwnLabel::start(Listener listener) {
  listener_ = std::move(listener);
  look();
}

void OwnLabel::look() {
  if (files_) {
    threads_.workers.run([&files = *files_] { return reread_label(files); }, threads_.owner,
                         std::bind_front(&OwnLabel::found, this));
  } else if (script_) {
    script_->run([this, &program = script_->program()](const Result<SiteScript::Run>& run) {
      found(label_of(program, run));
    });
  } else {
    listener_(std::nullopt);
  }
}

void OwnLabel::found(const Result<std::string>& label) {
  if (!label) {
    log::folded(log::Level::kWarn, "This node's label stays as it is: {}", label.error().message);
  }
  listener_(label ? std::optional(*label) : std::nullopt);
  if (interval_) {
    threads_.owner.after(*interval_, [this] { look(); });
  }
}

}  // namespace heddle::node
