#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/result.h"

namespace heddle {

// A user's regular expression, in Perl's syntax and so very nearly in Java's.
class Pattern {
 public:
  static Result<Pattern> compile(std::string_view text);

  // Whether it matches a part of the text, or all of it. Empty if finding out takes too many steps.
  [[nodiscard]] std::optional<bool> is_in(std::string_view text) const;
  [[nodiscard]] std::optional<bool> matches(std::string_view text) const;

 private:
  struct Code;

  explicit Pattern(std::shared_ptr<const Code> code) : code_(std::move(code)) {}

  [[nodiscard]] std::optional<bool> search(std::string_view text, std::uint32_t options) const;

  std::shared_ptr<const Code> code_;
};

}  // namespace heddle
