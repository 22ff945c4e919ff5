#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heddle {

// Debian's Abseil has a string_view of its own. These take the standard one.
std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);

// The trimmed pieces that are not empty.
std::vector<std::string> split_list(std::string_view text, char separator = ',');

// Empty unless all of the text is one number that fits the type.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// "1 node", "2 nodes".
std::string counted(std::uint64_t count, std::string_view noun);

// Writes control characters as escapes, so that the text stays on one line and cannot steer a
// terminal.
std::string printable(std::string_view text);

// Keeps at most the last `limit` bytes, behind "...", and splits no UTF-8 character.
std::string keep_tail(std::string_view text, std::size_t limit);

}  // namespace heddle
