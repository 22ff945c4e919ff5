#include <charconv>

#include "base/text.h"
#include "node/localizer/copying.h"
#include "node/localizer/hadoop_shell.h"
#include "node/localizer/sources.h"

namespace heddle::node::localizer {
namespace {

// A site's scripts and loggers may print lines of their own.
constexpr std::string_view kEntryMark = "heddle-entry,";
constexpr std::string_view kEntryFormat = "%Y,%b,%a,%F";

// `-get` takes its target as a URI, so that is a name with nothing to escape.
constexpr const char* kLandingName = "fetched";

struct Entry {
  Timestamp modified;
  std::int64_t size = 0;
  mode_t mode = 0;
  bool is_folder = false;
};

using EntryTaker = std::function<Result<>(const Entry&)>;

// The shell takes each path as a glob.
std::string literal(hdfs::Url url, std::string_view path) {
  url.path.clear();
  for (const char letter : path) {
    if (std::string_view("\\*?[]{}").contains(letter)) {
      url.path += '\\';
    }
    url.path += letter;
  }
  return to_string(url);
}

Result<Entry> parse_entry(std::string_view line) {
  std::vector<std::string> fields = split_list(line);
  fields.resize(4);
  const auto modified = parse_number<std::int64_t>(fields[0]);
  const auto size = parse_number<std::int64_t>(fields[1]);
  const std::string_view octal = fields[2];
  mode_t mode = 0;
  if (!modified || !size ||
      std::from_chars(octal.begin(), octal.end(), mode, 8).ec != std::errc()) {
    return fail("`hadoop fs -stat` prints \"{}\" for {}", printable(line), kEntryFormat);
  }
  return Entry{from_epoch_ms(*modified), *size, mode, fields[3] == "directory"};
}

// Gives the first entry. With `is_recursive`, all that is within a folder follows it.
Result<Entry> survey(const HadoopShell& shell, const std::vector<std::string>& urls,
                     bool is_recursive, const EntryTaker& take) {
  std::vector<std::string> arguments{"-stat"};
  if (is_recursive) {
    arguments.emplace_back("-R");
  }
  arguments.push_back(fmt::format("{}{}", kEntryMark, kEntryFormat));
  arguments.insert(arguments.end(), urls.begin(), urls.end());
  std::optional<Entry> first;
  HEDDLE_TRY(shell.run(arguments, [&](std::string_view line) -> Result<> {
    if (!line.starts_with(kEntryMark)) {
      return {};
    }
    const Entry entry = HEDDLE_TRY(parse_entry(line.substr(kEntryMark.size())));
    first = first.value_or(entry);
    return take(entry);
  }));
  if (!first) {
    return fail("`hadoop fs -stat` prints nothing of it");
  }
  return *first;
}

Result<> check_ancestors(const HadoopShell& shell, const hdfs::Url& source) {
  std::vector<std::string> folders;
  for (Path path = source.path; path.has_relative_path();) {
    path = path.parent_path();
    folders.push_back(literal(source, path.native()));
  }
  HEDDLE_TRY(survey(shell, folders, false, [&](const Entry& folder) {
    return check_anyone_may_pass(source.path, folder.mode);
  }));
  return {};
}

Result<> admit(const Entry& entry, const Order& order, Budget& budget) {
  HEDDLE_TRY(budget.spend_entries(1));
  HEDDLE_TRY(budget.spend_bytes(entry.is_folder ? 0 : entry.size));
  if (order.is_public) {
    return check_anyone_may_read(order.source.path, entry.mode, entry.is_folder);
  }
  return {};
}

}  // namespace

Result<> fetch_with_hadoop(const Order& order, const Error& need, Budget& budget) {
  const std::optional<HadoopShell> shell = HadoopShell::find(order);
  if (!shell) {
    return fail(
        "{}. That takes the site's own `hadoop fs`, and this node has no `hadoop` that the user "
        "can run in $HADOOP_HOME/bin, $HADOOP_COMMON_HOME/bin or $PATH",
        need.message);
  }
  const std::string url = literal(order.source, order.source.path);
  const Entry before = HEDDLE_TRY(
      survey(*shell, {url}, true, [&](const Entry& entry) { return admit(entry, order, budget); }));
  HEDDLE_TRY(check_unchanged(before.modified, order));
  if (order.is_public) {
    HEDDLE_TRY(check_ancestors(*shell, order.source));
  }
  const auto ignore = [](const auto& /*output*/) { return Result<>(); };
  HEDDLE_TRY(shell->run({"-get", url, kLandingName}, ignore));
  HEDDLE_TRY(check_unchanged(HEDDLE_TRY(survey(*shell, {url}, false, ignore)).modified, order));
  std::filesystem::rename(kLandingName, name_of(order.source));
  return {};
}

}  // namespace heddle::node::localizer
