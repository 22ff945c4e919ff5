#pragma once

// How the node and heddle-localizer deal with each other.
//
//   heddle-localizer IDENTITY SOURCE NAME TIMESTAMP_MS MOST_BYTES MOST_ENTRIES [FLAG...]
//
// It takes the identity, and then copies the file or folder SOURCE to NAME in its working
// directory. So it reads with the user's rights, and an archive is never parsed by the daemon. It
// prints the number of bytes that it wrote and exits with 0, or prints the cause of its failure.
namespace heddle::node::localizer {

inline constexpr const char* kProgramName = "heddle-localizer";

inline constexpr const char* kUnpackFlag = "unpack";
inline constexpr const char* kPublicFlag = "public";  // only what every account may read
inline constexpr const char* kOutsideLinksFlag = "outside-links";

// The site's keys that its messages name.
inline constexpr const char* kMostSizeKey = "heddle.node.localizer.max-size-mb";
inline constexpr const char* kMostEntriesKey = "heddle.node.localizer.max-entries";
inline constexpr const char* kOutsideLinksKey = "heddle.node.localizer.allow-outside-links";

}  // namespace heddle::node::localizer
