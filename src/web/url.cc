#include "web/url.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <charconv>

namespace heddle::web {

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const char character : text) {
    if (absl::ascii_isalnum(character) || std::string_view("-._~").contains(character)) {
      encoded += character;
    } else {
      encoded += fmt::format("%{:02X}", static_cast<unsigned char>(character));
    }
  }
  return encoded;
}

std::optional<std::string> percent_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t index = 0; index < text.size(); ++index) {
    unsigned char byte = text[index];
    if (byte == '%') {
      const std::string_view digits = text.substr(index + 1, 2);
      if (digits.size() < 2 ||
          std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end()) {
        return std::nullopt;
      }
      index += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

}  // namespace heddle::web
