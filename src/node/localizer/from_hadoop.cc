#include <sys/stat.h>

#include <charconv>
#include <span>

#include "base/text.h"
#include "node/localizer/copying.h"
#include "node/localizer/hadoop_shell.h"
#include "node/localizer/sources.h"

namespace heddle::node::localizer {
namespace {

// A site's scripts and loggers may print lines of their own.
constexpr std::string_view kEntryMark = "heddle-entry,";
constexpr std::string_view kEntryFormat = "%Y,%a,%F";

// `-get` takes its target as a URI, so that is a name with nothing to escape.
constexpr const char* kLandingName = "fetched";

struct Entry {
  Timestamp modified;
  mode_t mode = 0;
  bool is_folder = false;
};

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
  fields.resize(3);
  const auto modified = parse_number<std::int64_t>(fields[0]);
  const std::string_view octal = fields[1];
  mode_t mode = 0;
  if (!modified || std::from_chars(octal.begin(), octal.end(), mode, 8).ec != std::errc()) {
    return fail("`hadoop fs -stat` prints \"{}\" for {}", printable(line), kEntryFormat);
  }
  return Entry{from_epoch_ms(*modified), mode, fields[2] == "directory"};
}

// An entry for each URL, in their order. With `is_recursive`, also all that is within them.
Result<std::vector<Entry>> survey(const HadoopShell& shell, const std::vector<std::string>& urls,
                                  bool is_recursive) {
  std::vector<std::string> arguments{"-stat"};
  if (is_recursive) {
    arguments.emplace_back("-R");
  }
  arguments.push_back(fmt::format("{}{}", kEntryMark, kEntryFormat));
  arguments.insert(arguments.end(), urls.begin(), urls.end());
  std::vector<Entry> entries;
  const auto take_line = [&](std::string_view line) -> Result<> {
    if (line.starts_with(kEntryMark)) {
      entries.push_back(HEDDLE_TRY(parse_entry(line.substr(kEntryMark.size()))));
    }
    return {};
  };
  HEDDLE_TRY(shell.run(arguments, {take_line, [&] { return std::ssize(entries); }}));
  if (entries.size() < urls.size()) {
    return fail("`hadoop fs -stat` prints {} of {} entries", entries.size(), urls.size());
  }
  return entries;
}

// What has landed in the working directory. While a copy runs, it may miss what is being renamed.
Result<Budget> measure_landing(const Rules& rules) {
  Budget budget(rules);
  std::error_code error;
  for (std::filesystem::recursive_directory_iterator at(".", error), end; !error && at != end;
       at.increment(error)) {
    HEDDLE_TRY(budget.spend_entries(1));
    if (struct stat entry{}; lstat(at->path().c_str(), &entry) == 0 && S_ISREG(entry.st_mode)) {
      HEDDLE_TRY(budget.spend_bytes(entry.st_size));
    }
  }
  return budget;
}

Result<Budget> land(const HadoopShell& shell, const Order& order) {
  const auto progress = [&]() -> Result<std::int64_t> {
    return HEDDLE_TRY(measure_landing(order.rules)).disk_bytes();
  };
  HEDDLE_TRY(shell.run({"-get", literal(order.source, order.source.path), kLandingName},
                       {[](std::string_view /*line*/) { return Result<>(); }, progress}));
  return measure_landing(order.rules);
}

// Each command starts a JVM, so one asks of the source and of the folders above it together.
Result<> check_source(const HadoopShell& shell, const Order& order) {
  const std::string& path = order.source.path;
  std::vector<std::string> urls{literal(order.source, path)};
  for (Path folder = path; order.is_public && folder.has_relative_path();) {
    folder = folder.parent_path();
    urls.push_back(literal(order.source, folder.native()));
  }
  std::vector<Entry> entries = HEDDLE_TRY(survey(shell, urls, false));
  HEDDLE_TRY(check_unchanged(entries.front().modified, order));
  if (!order.is_public) {
    return {};
  }
  for (const Entry& folder : std::span(entries).subspan(1)) {
    HEDDLE_TRY(check_anyone_may_pass(path, folder.mode));
  }
  entries.resize(1);
  if (entries.front().is_folder) {
    entries = HEDDLE_TRY(survey(shell, {urls.front()}, true));
  }
  for (const Entry& entry : entries) {
    HEDDLE_TRY(check_anyone_may_read(path, entry.mode, entry.is_folder));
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
  budget = HEDDLE_TRY(land(*shell, order));
  // Afterwards, so that it also catches a change during the copy.
  HEDDLE_TRY(check_source(*shell, order));
  std::filesystem::rename(kLandingName, name_of(order.source));
  return {};
}

}  // namespace heddle::node::localizer
