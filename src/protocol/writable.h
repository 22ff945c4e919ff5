#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

// Hadoop's Writable encoding, as far as it concerns lengths and bytes. Whatever takes a value also
// removes it from `in`.
namespace heddle::protocol {

void put_vint(std::string& out, std::uint64_t number);
void put_item(std::string& out, std::string_view item);  // its length, and then its bytes

Result<std::string_view> take_bytes(std::string_view& in, std::size_t count);
Result<std::size_t> take_vint(std::string_view& in);  // of at most 32 bits
Result<std::string> take_item(std::string_view& in);

}  // namespace heddle::protocol
