#include "node/localizer/contract.h"

#include "base/text.h"

namespace heddle::node::localizer {
namespace {

// The places of the arguments. The environment for `hadoop` comes last, and takes any number.
enum Place : std::size_t {
  kIdentity,
  kUser,
  kScheme,
  kAuthority,
  kPath,
  kModified,
  kKind,
  kPattern,
  kIsPublic,
  kIsShared,
  kMostBytes,
  kMostEntries,
  kAllowOutsideLinks,
  kFileSystems,
  kAuthoritiesFile,
  kHadoopFolders,
  kHadoopStallTimeout,
  kHttpTimeout,
  kHadoopEnvironment,
};

std::string flag_word(bool flag) { return flag ? "yes" : "no"; }

}  // namespace

std::vector<std::string> to_arguments(const Order& order) {
  const Rules& rules = order.rules;
  std::vector<std::string> words(kHadoopEnvironment);
  words[kIdentity] = to_string(order.identity);
  words[kUser] = order.user;
  words[kScheme] = order.source.scheme;
  words[kAuthority] = order.source.authority;
  words[kPath] = order.source.path;
  words[kModified] = std::to_string(epoch_ms(order.modified));
  words[kKind] = std::to_string(std::to_underlying(order.kind));
  words[kPattern] = order.pattern;
  words[kIsPublic] = flag_word(order.is_public);
  words[kIsShared] = flag_word(order.is_shared);
  words[kMostBytes] = std::to_string(rules.most_bytes);
  words[kMostEntries] = std::to_string(rules.most_entries);
  words[kAllowOutsideLinks] = flag_word(rules.allow_outside_links);
  words[kFileSystems] = hdfs::pack(rules.file_systems);
  words[kAuthoritiesFile] = rules.authorities_file;
  words[kHadoopFolders] = rules.hadoop_folders;
  words[kHadoopStallTimeout] = std::to_string(rules.hadoop_stall_timeout.count());
  words[kHttpTimeout] = std::to_string(rules.http_timeout.count());
  words.insert(words.end(), rules.hadoop_environment.begin(), rules.hadoop_environment.end());
  return words;
}

Result<Order> parse_order(std::span<const std::string> arguments) {
  const auto number = [&](Place place) { return parse_number<std::int64_t>(arguments[place]); };
  const auto flag = [&](Place place) { return arguments[place] == flag_word(true); };
  const auto identity =
      arguments.size() >= kHadoopEnvironment ? parse_identity(arguments[kIdentity]) : std::nullopt;
  if (!identity || !number(kModified) || !number(kKind) || !number(kMostBytes) ||
      !number(kMostEntries) || !number(kHadoopStallTimeout) || !number(kHttpTimeout)) {
    return fail("{} is started by Heddle's node, once for each resource", kProgramName);
  }
  hdfs::Settings file_systems = HEDDLE_TRY(hdfs::unpack_settings(arguments[kFileSystems]));
  return Order{
      .identity = *identity,
      .user = arguments[kUser],
      .source = {arguments[kScheme], arguments[kAuthority], arguments[kPath]},
      .modified = from_epoch_ms(*number(kModified)),
      .kind = static_cast<ResourceKind>(*number(kKind)),
      .pattern = arguments[kPattern],
      .is_public = flag(kIsPublic),
      .is_shared = flag(kIsShared),
      .rules = {.most_bytes = *number(kMostBytes),
                .most_entries = *number(kMostEntries),
                .allow_outside_links = flag(kAllowOutsideLinks),
                .file_systems = std::move(file_systems),
                .authorities_file = arguments[kAuthoritiesFile],
                .hadoop_folders = arguments[kHadoopFolders],
                .hadoop_environment = {arguments.begin() + kHadoopEnvironment, arguments.end()},
                .hadoop_stall_timeout = Duration(*number(kHadoopStallTimeout)),
                .http_timeout = Duration(*number(kHttpTimeout))}};
}

}  // namespace heddle::node::localizer
