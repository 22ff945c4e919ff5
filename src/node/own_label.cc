#include "node/own_label.h"

#include <fcntl.h>
#include <sys/mman.h>

#include <algorithm>
#include <csignal>

#include "base/log.h"
#include "base/text.h"
#include "model/label_edits.h"

namespace heddle::node {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostScriptOutputBytes = 1 << 20;
constexpr Duration kLongestLabelWait = std::chrono::years(1);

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
    interval_ = std::min(Duration(interval_ms), kLongestLabelWait);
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
  command_ = site.list(provider_key(".script.opts"));
  command_.insert(command_.begin(), std::filesystem::absolute(*path));
  for (const auto& [name, value] : site.environment()) {
    environment_.push_back(fmt::format("{}={}", name, value));
  }
  const Duration timeout = site.duration(provider_key(".fetch-timeout-ms"), 20min);
  timeout_ = timeout > 0ms ? std::min(timeout, kLongestLabelWait) : kLongestLabelWait;
}

OwnLabel::~OwnLabel() {
  if (script_) {
    kill(-script_->pid(), SIGKILL);
    script_->reap();
  }
}

void OwnLabel::start(Listener listener) {
  listener_ = std::move(listener);
  look();
}

void OwnLabel::look() {
  if (files_) {
    threads_.workers.run([&files = *files_] { return reread_label(files); }, threads_.owner,
                         std::bind_front(&OwnLabel::found, this));
  } else if (command_.empty()) {
    listener_(std::nullopt);
  } else if (Result<> started = start_script(); !started) {
    found(std::unexpected(std::move(started).error()));
  }
}

Result<> OwnLabel::start_script() {
  output_.reset(memfd_create("label-script", MFD_CLOEXEC));
  const UniqueFd errors(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (!output_ || !errors) {
    return fail_errno("cannot start " + command_.front());
  }
  const Child& script = script_.emplace(HEDDLE_TRY(Child::start_foreign(
      command_, environment_, HEDDLE_TRY(Folder::establish("/")), output_, errors)));
  threads_.owner.when_readable(script.exited(), [this] { found(finish_script()); });
  threads_.owner.after(timeout_, [this, run = ++runs_] {
    if (script_ && run == runs_) {
      log::warn("{} has run for {}, and is killed", command_.front(), describe(timeout_));
      kill(-script_->pid(), SIGKILL);
    }
  });
  return {};
}

Result<std::string> OwnLabel::finish_script() {
  const ChildExit exit = std::exchange(script_, {}).value().reap();
  const UniqueFd output = std::move(output_);
  if (exit.code != 0) {
    return fail("{} exited with {}", command_.front(), exit.code);
  }
  const std::string text = HEDDLE_TRY(read_at(output, 0, kMostScriptOutputBytes + 1));
  if (text.size() > kMostScriptOutputBytes) {
    return fail("{} wrote more than {} bytes", command_.front(), kMostScriptOutputBytes);
  }
  return checked_label(label_in_output(text));
}

void OwnLabel::found(const Result<std::string>& label) {
  if (!label) {
    log::warn("This node's label stays as it is: {}", label.error().message);
  }
  listener_(label ? std::optional(*label) : std::nullopt);
  if (interval_) {
    threads_.owner.after(*interval_, [this] { look(); });
  }
}

}  // namespace heddle::node
