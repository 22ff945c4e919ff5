#include "protocol/writable.h"

#include <bit>
#include <utility>

namespace heddle::protocol {
namespace {

// Hadoop's own variable-length integer: up to 127 it is one byte. Past that, the byte
// kVintMarker - n comes before n big-endian bytes. Other first bytes are negative numbers.
constexpr int kVintMarker = 0x90;

}  // namespace

void put_vint(std::string& out, std::uint64_t number) {
  if (number <= INT8_MAX) {
    out += static_cast<char>(number);
    return;
  }
  const int length = (static_cast<int>(std::bit_width(number)) + 7) / 8;
  out += static_cast<char>(kVintMarker - length);
  for (int index = length - 1; index >= 0; --index) {
    out += static_cast<char>(number >> (8 * index));
  }
}

void put_item(std::string& out, std::string_view item) {
  put_vint(out, item.size());
  out += item;
}

Result<std::string_view> take_bytes(std::string_view& in, std::size_t count) {
  if (in.size() < count) {
    return fail("the bytes are cut short");
  }
  return std::exchange(in, in.substr(count)).substr(0, count);
}

Result<std::size_t> take_vint(std::string_view& in) {
  const auto first = static_cast<std::uint8_t>(HEDDLE_TRY(take_bytes(in, 1)).front());
  if (first <= INT8_MAX) {
    return first;
  }
  const int length = kVintMarker - first;
  if (length < 1 || length > 4) {
    return fail("a length is negative or impossible");
  }
  std::size_t number = 0;
  for (const char byte : HEDDLE_TRY(take_bytes(in, length))) {
    number = number << 8 | static_cast<std::uint8_t>(byte);
  }
  return number;
}

Result<std::string> take_item(std::string_view& in) {
  const std::size_t size = HEDDLE_TRY(take_vint(in));
  return std::string(HEDDLE_TRY(take_bytes(in, size)));
}

}  // namespace heddle::protocol
