#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "config/environment.h"
#include "node/system/child.h"
#include "node/system/executor.h"

namespace heddle::node {

// A program of the site's that the node runs from time to time, with the node's own rights. Its
// errors go to the node's log. For one executor's thread only, which must stop before this goes.
class SiteScript {
 public:
  static constexpr std::size_t kMostOutputBytes = 256 << 10;

  struct Call {
    std::vector<std::string> command;
    config::Environment environment;
    Duration timeout{};  // none, unless positive
  };

  struct Run {
    int exit_code = 0;
    std::string output;
  };

  // An error says that it could not start, took too long, or wrote too much.
  using Done = std::move_only_function<void(Result<Run>)>;

  SiteScript(Executor& executor, Call call) : executor_(executor), call_(std::move(call)) {}
  SiteScript(const SiteScript&) = delete;
  SiteScript& operator=(const SiteScript&) = delete;
  ~SiteScript();

  // One run at a time.
  void run(Done done);

  [[nodiscard]] const std::string& program() const { return call_.command.front(); }

 private:
  Result<> start();
  Result<Run> finish();

  Executor& executor_;
  Call call_;
  std::optional<Child> child_;
  UniqueFd output_;
  std::uint64_t runs_ = 0;
  bool is_late_ = false;
};

}  // namespace heddle::node
