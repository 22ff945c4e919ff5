#include "node/system/site_script.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <csignal>

namespace heddle::node {
SiteScript::~SiteScript() {
  if (child_) {
    kill(-child_->pid(), SIGKILL);
    child_->reap();
  }
}

void SiteScript::run(Done done) {
  if (Result<> started = start(); !started) {
    done(std::unexpected(std::move(started).error()));
    return;
  }
  executor_.when_readable(child_.value().exited(),
                          [this, done = std::move(done)]() mutable { done(finish()); });
  if (call_.timeout <= Duration(0)) {
    return;
  }
  executor_.after(call_.timeout, [this, run = ++runs_] {
    if (child_ && run == runs_) {
      is_late_ = true;
      kill(-child_->pid(), SIGKILL);
    }
  });
}

Result<> SiteScript::start() {
  // The pipe is read only at the end. It bounds what a script can write, and never makes it wait.
  std::array<int, 2> ends{-1, -1};
  const bool has_pipe = pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) == 0;
  output_.reset(ends[0]);
  const UniqueFd writer(ends[1]);
  const UniqueFd errors(fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
  if (!has_pipe || !errors || fcntl(writer.get(), F_SETPIPE_SZ, 2 * kMostOutputBytes) < 0) {
    return fail_errno("cannot start " + program());
  }
  std::vector<std::string> variables;
  variables.reserve(call_.environment.size());
  for (const auto& [name, value] : call_.environment) {
    variables.push_back(fmt::format("{}={}", name, value));
  }
  const Folder root = HEDDLE_TRY(Folder::establish("/"));
  child_ = HEDDLE_TRY(Child::start_foreign(call_.command, variables, root, writer, errors));
  return {};
}

Result<SiteScript::Run> SiteScript::finish() {
  const ChildExit exit = std::exchange(child_, {}).value().reap();
  const UniqueFd output = std::move(output_);
  if (std::exchange(is_late_, false)) {
    return fail("{} timed out after {}, and was killed", program(), describe(call_.timeout));
  }
  std::string text(kMostOutputBytes + 1, '\0');
  text.resize(std::max<ssize_t>(read(output.get(), text.data(), text.size()), 0));
  if (text.size() > kMostOutputBytes) {
    return fail("{} wrote more than {} bytes", program(), kMostOutputBytes);
  }
  return Run{exit.code, std::move(text)};
}

}  // namespace heddle::node
