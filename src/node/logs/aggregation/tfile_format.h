#pragma once

#include <cstdint>
#include <string_view>

// Hadoop's TFile, a file of keys and values:
//
//   magic, data blocks, meta blocks, the index of meta blocks, its offset (8), version (4), magic
//
// A block is compressed as a whole; "gz" means zlib's format. A data block is a run of entries. An
// entry is a key's length and bytes, and then the value in chunks, each after its length. That
// length is negated in all chunks but the last.
namespace heddle::node::tfile {

inline constexpr std::string_view kMagic =
    "\xd1\x11\xd3\x68\x91\xb5\xd7\xb6\x39\xdf\x41\x40\x92\xba\xe1\x50";
inline constexpr std::string_view kVersion{"\0\1\0\0", 4};  // major and minor

// The meta blocks. These hold: the count of entries; the first key, and each data block's last key
// and count of entries; the compression, and each data block's region.
inline constexpr std::string_view kSummaryBlock = "data:TFile.meta";
inline constexpr std::string_view kKeysBlock = "data:TFile.index";
inline constexpr std::string_view kRegionsBlock = "data:BCFile.index";

inline constexpr std::string_view kPlain = "none";
inline constexpr std::string_view kCompressed = "gz";

// A number from -32 to 127 is one byte. The first byte of any other tells how many follow: it is
// their count plus this, for counts from 4 to 8.
inline constexpr int kLongNumberBase = -129;

struct Region {
  std::int64_t offset = 0;
  std::int64_t stored_size = 0;
  std::int64_t raw_size = 0;
};

}  // namespace heddle::node::tfile
