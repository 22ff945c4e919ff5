#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "node/localizer/contract.h"

namespace heddle::node::localizer {

// The site's own `hadoop fs`. It runs as this process's account, and dies with this process.
class HadoopShell {
 public:
  // A failure of either ends the command.
  struct Watcher {
    std::function<Result<>(std::string_view)> take_line;

    // Any measure of the work done. A command is given up when this has long stopped growing.
    std::function<Result<std::int64_t>()> progress;
  };

  // Empty if this account can run none.
  static std::optional<HadoopShell> find(const Order& order);

  Result<> run(const std::vector<std::string>& arguments, const Watcher& watcher) const;

 private:
  HadoopShell(Path program, std::vector<std::string> environment, Duration stall_timeout)
      : program_(std::move(program)),
        environment_(std::move(environment)),
        stall_timeout_(stall_timeout) {}

  Path program_;
  std::vector<std::string> environment_;
  Duration stall_timeout_;
};

}  // namespace heddle::node::localizer
