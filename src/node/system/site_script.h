#pragma once

#include <cstddef>
#include <functional>
#include <stop_token>
#include <string>
#include <vector>

#include "config/site_program.h"
#include "node/system/executor.h"

namespace heddle::node {

// A program of the site's that the node runs from time to time, with the node's own rights. Each
// has a thread of its own, since it may take minutes.
class SiteScript {
 public:
  static constexpr std::size_t kMostOutputBytes = 1 << 20;

  struct Call {
    std::vector<std::string> command;
    config::Environment environment;
    Duration timeout{};  // none, unless positive
  };

  using Run = config::ProgramOutput;

  // An error says that it could not start, took too long, or wrote too much.
  using Done = std::move_only_function<void(Result<Run>)>;

  SiteScript(Executor& owner, Call call) : owner_(owner), call_(std::move(call)) {}
  SiteScript(const SiteScript&) = delete;
  SiteScript& operator=(const SiteScript&) = delete;
  ~SiteScript() { stop_.request_stop(); }

  // `done` runs on the owner.
  void run(Done done);

  [[nodiscard]] const std::string& program() const { return call_.command.front(); }

 private:
  Executor& owner_;
  Call call_;
  std::stop_source stop_;
  Executor thread_{1};
};

}  // namespace heddle::node
