#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "hdfs/settings.h"
#include "hdfs/url.h"
#include "node/localization/resource.h"
#include "node/system/identity.h"

// How the node and heddle-localizer deal with each other.
//
// The localizer's arguments are an Order. It takes the identity, and then copies the source into
// its working directory, under the source's own name. So it reads with the user's rights, and the
// daemon parses no archive and talks to no server of a user's choice. It prints the number of bytes
// that it wrote and exits with 0, or prints the cause of its failure.
namespace heddle::node::localizer {

inline constexpr const char* kProgramName = "heddle-localizer";

// The exit code for a shared copy that would take `hadoop fs`. A user can tamper with any process
// of theirs but the localizer, so what that command fetches is fit for this user alone.
inline constexpr int kExitCannotShare = 3;

// The site's keys that its messages name.
inline constexpr const char* kMostSizeKey = "heddle.node.localizer.max-size-mb";
inline constexpr const char* kMostEntriesKey = "heddle.node.localizer.max-entries";
inline constexpr const char* kOutsideLinksKey = "heddle.node.localizer.allow-outside-links";
inline constexpr const char* kHadoopStallKey = "heddle.node.localizer.hadoop-stall-timeout";
inline constexpr const char* kHttpTimeoutKey = "heddle.node.localizer.http-timeout";

// What the site says of all downloads.
struct Rules {
  std::int64_t most_bytes = std::int64_t{100} << 30;
  std::int64_t most_entries = 1'000'000;
  bool allow_outside_links = true;
  hdfs::Settings file_systems;
  std::string authorities_file;                 // for https:, in place of the system's
  std::string hadoop_folders;                   // where `hadoop` may be, in the form of $PATH
  std::vector<std::string> hadoop_environment;  // NAME=VALUE
  Duration hadoop_stall_timeout = std::chrono::minutes(10);
  Duration http_timeout = std::chrono::hours(2);  // for a whole download

  bool operator==(const Rules&) const = default;
};

struct Order {
  Identity identity;
  std::string user;  // the name that HDFS is given
  hdfs::Url source;
  Timestamp modified;
  ResourceKind kind = ResourceKind::kFile;
  std::string pattern;
  bool is_public = false;  // only what everyone may read
  bool is_shared = false;  // other users will run the copy
  Rules rules;

  bool operator==(const Order&) const = default;
};

// Of the source, and so of its copy.
inline Path name_of(const hdfs::Url& source) { return Path(source.path).filename(); }

std::vector<std::string> to_arguments(const Order& order);
Result<Order> parse_order(std::span<const std::string> arguments);

}  // namespace heddle::node::localizer
