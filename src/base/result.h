#pragma once

#include <fmt/core.h>

#include <cerrno>
#include <expected>
#include <string>
#include <string_view>
#include <utility>

namespace heddle {

// An expected failure, in words for the person who must act on it. Bugs use HEDDLE_CHECK.
struct Error {
  std::string message;
};

template <class T = void, class E = Error>
using Result = std::expected<T, E>;

template <class... Args>
[[nodiscard]] std::unexpected<Error> fail(fmt::format_string<Args...> format, Args&&... args) {
  return std::unexpected(Error{fmt::format(format, std::forward<Args>(args)...)});
}

// "<action>: <the system's text for code>".
[[nodiscard]] std::unexpected<Error> fail_errno(std::string_view action, int code = errno);

}  // namespace heddle

// Yields the value of a Result, or returns its error from the calling function.
#define HEDDLE_TRY(...)                                         \
  ({                                                            \
    _Pragma("clang diagnostic push");                           \
    _Pragma("clang diagnostic ignored \"-Wshadow\"");           \
    auto heddle_result = (__VA_ARGS__);                         \
    _Pragma("clang diagnostic pop");                            \
    if (!heddle_result) {                                       \
      return std::unexpected(std::move(heddle_result).error()); \
    }                                                           \
    std::move(heddle_result).value();                           \
  })
