#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "node/localizer/contract.h"

namespace heddle::node::localizer {

// The site's own `hadoop fs`. It runs as this process's account, and dies with this process.
class HadoopShell {
 public:
  using LineTaker = std::function<Result<>(std::string_view)>;

  // Empty if this account can run none.
  static std::optional<HadoopShell> find(const Order& order);

  // Hands over each line of its output, and ends it if one is refused.
  Result<> run(const std::vector<std::string>& arguments, const LineTaker& take) const;

 private:
  HadoopShell(Path program, std::vector<std::string> environment)
      : program_(std::move(program)), environment_(std::move(environment)) {}

  Path program_;
  std::vector<std::string> environment_;
};

}  // namespace heddle::node::localizer
