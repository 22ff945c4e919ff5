#include "config/problem.h"

#include <fmt/core.h>

#include "base/text.h"

namespace heddle::config {

std::string to_string(const Problem& problem) {
  const auto& [key, file, line] = problem.origin;
  std::string text;
  if (!file.empty()) {
    text = line > 0 ? fmt::format("{}:{}: ", file, line) : file + ": ";
  }
  if (!key.empty()) {
    text += key + ": ";
  }
  return printable(text + problem.cause);
}

}  // namespace heddle::config
