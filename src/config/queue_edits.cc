#include "config/queue_edits.h"

#include <absl/strings/str_join.h>

#include <algorithm>

#include "base/calendar.h"
#include "base/text.h"
#include "config/queue_keys.h"
#include "model/on_demand.h"

namespace heddle::config {
namespace {

using QueueList = std::vector<std::string>;

constexpr std::size_t kEditOverheadBytes = 32;
constexpr std::size_t kMostKeysNamed = 10;

Origin origin_of(const std::string& key, const QueueEdit& edit) {
  return {.key = key,
          .file = fmt::format("scheduler-conf ({}, {})", edit.user, describe_utc(edit.time))};
}

bool lists(const QueueList& names, const std::string& name) {
  return std::ranges::find(names, name) != names.end();
}

// The new list of the files, less the queues that the edit removed, and with those that it added.
std::string merge_lists(const QueueEdit& edit, const std::string& in_file) {
  const QueueList before = split_list(edit.in_file);
  const QueueList edited = split_list(edit.value);
  QueueList merged = split_list(in_file);
  std::erase_if(merged,
                [&](const auto& name) { return lists(before, name) && !lists(edited, name); });
  for (const std::string& name : edited) {
    if (!lists(before, name) && !lists(merged, name)) {
      merged.push_back(name);
    }
  }
  return merged == split_list(in_file) ? in_file : absl::StrJoin(merged, ",");
}

// Spaces around a value are layout, except in an access list.
bool says_the_same(const std::string& key, const std::string& one, const std::string& other) {
  return key.contains("acl") ? one == other : trim(one) == trim(other);
}

// False if the edit is no longer needed.
bool follow_files(Site& files, const std::string& key, QueueEdit& edit) {
  const std::string in_file = files.written(key).value_or("");
  if (says_the_same(key, in_file, edit.in_file) && !files.is_final(key)) {
    return true;
  }
  if (key.ends_with(".queues") && !files.is_final(key)) {
    edit.value = merge_lists(edit, in_file);
    edit.in_file = in_file;
    return edit.value != in_file;
  }
  if (!says_the_same(key, in_file, edit.value)) {
    files.warn(key, fmt::format("this has changed in the files, and replaces \"{}\" from {}",
                                edit.value, origin_of(key, edit).file));
  }
  return false;
}

class Editor {
 public:
  Editor(QueueEdit stamp, Site& site, QueueEdits& edits)
      : stamp_(std::move(stamp)), site_(site), edits_(edits) {}

  Result<> remove(const std::string& path) {
    const auto [parent, name] = HEDDLE_TRY(split(path, "remove"));
    QueueList siblings = children_of(parent);
    if (std::erase(siblings, name) == 0) {
      return fail("Queue {} not found", path);
    }
    HEDDLE_TRY(set_children(parent, siblings, siblings.empty()));
    for (const std::string& key : site_.keys_under(global_key(path + "."))) {
      HEDDLE_TRY(set(key, ""));
    }
    return {};
  }

  Result<> add(const QueueChange::Queue& queue) {
    const auto [parent, name] = HEDDLE_TRY(split(queue.path, "add invalid"));
    HEDDLE_TRY(check_exists(parent));
    QueueList siblings = children_of(parent);
    if (lists(siblings, name)) {
      return fail("Can't add existing queue {}", queue.path);
    }
    siblings.push_back(name);
    HEDDLE_TRY(set_children(parent, siblings, siblings.size() == 1));
    return update(queue);
  }

  Result<> update(const QueueChange::Queue& queue) {
    for (const auto& [setting, value] : queue.settings) {
      HEDDLE_TRY(set(global_key(fmt::format("{}.{}", queue.path, trim(setting))), value));
    }
    return {};
  }

  Result<> set(const std::string& key, const std::string& value) {
    if (key.empty() || key != printable(key)) {
      return fail("\"{}\" cannot be a key", printable(key));
    }
    const std::string before = site_.written(key).value_or("");
    if (value == before) {
      return {};
    }
    if (site_.is_final(key)) {
      return fail("{}", to_string(Problem{site_.origin(key), "this is final"}));
    }
    const auto earlier = edits_.by_key.find(key);
    const QueueEdit edit{value, earlier == edits_.by_key.end() ? before : earlier->second.in_file,
                         stamp_.user, stamp_.time};
    site_.replace(origin_of(key, edit), value);
    if (edit.value == edit.in_file) {
      edits_.by_key.erase(key);
    } else {
      edits_.by_key[key] = edit;
    }
    return {};
  }

 private:
  static Result<std::pair<std::string, std::string>> split(const std::string& path,
                                                           std::string_view verb) {
    const std::vector<std::string> parts = split_path(path);
    if (parts.size() < 2 || parts.front() != "root" || path.contains(',') ||
        !std::ranges::all_of(parts, is_queue_name)) {
      return fail("Can't {} queue {}", verb, printable(path));
    }
    return std::pair(path.substr(0, path.rfind('.')), parts.back());
  }

  // Hadoop would store the keys of a queue that nothing leads to.
  Result<> check_exists(const std::string& path) {
    const std::size_t dot = path.rfind('.');
    if (dot != std::string::npos &&
        !lists(children_of(path.substr(0, dot)), path.substr(dot + 1))) {
      return fail("Queue {} not found", path);
    }
    return {};
  }

  QueueList children_of(const std::string& path) {
    return site_.list(global_key(path + ".queues"));
  }

  // Leaves and parents have different ordering policies.
  Result<> set_children(const std::string& path, const QueueList& names, bool changes_kind) {
    HEDDLE_TRY(set(global_key(path + ".queues"), absl::StrJoin(names, ",")));
    return changes_kind ? set(global_key(path + ".ordering-policy"), "") : Result<>();
  }

  QueueEdit stamp_;
  Site& site_;
  QueueEdits& edits_;
};

}  // namespace

void lay_edits_over(Site& files, QueueEdits& edits) {
  const QueueEdits before = edits;
  std::vector<std::string> named;
  for (auto entry = edits.by_key.begin(); entry != edits.by_key.end();) {
    auto& [key, edit] = *entry;
    if (!follow_files(files, key, edit)) {
      entry = edits.by_key.erase(entry);
      continue;
    }
    files.replace(origin_of(key, edit), edit.value);
    if (named.size() < kMostKeysNamed) {
      named.push_back(key);
    }
    ++entry;
  }
  edits.version += edits == before ? 0 : 1;
  if (!named.empty()) {
    const std::size_t others = edits.by_key.size() - named.size();
    files.warn(
        {.cause = fmt::format(
             "edits from scheduler-conf stand in for the files' values of {}{}; each holds "
             "until its key changes in the files, or until schedulerconf -format",
             absl::StrJoin(named, ", "), others > 0 ? fmt::format(" and {} more", others) : "")});
  }
}

Result<> add_edits(const QueueChange& change, const std::string& user, Timestamp now, Site& site,
                   QueueEdits& edits) {
  Editor editor({.user = user, .time = now}, site, edits);
  for (const std::string& path : change.removals) {
    HEDDLE_TRY(editor.remove(path));
  }
  for (const QueueChange::Queue& queue : change.additions) {
    HEDDLE_TRY(editor.add(queue));
  }
  for (const QueueChange::Queue& queue : change.updates) {
    HEDDLE_TRY(editor.update(queue));
  }
  for (const auto& [key, value] : change.globals) {
    HEDDLE_TRY(editor.set(std::string(trim(key)), value));
  }
  ++edits.version;
  std::size_t bytes = 0;
  for (const auto& [key, edit] : edits.by_key) {
    bytes += key.size() + edit.value.size() + edit.in_file.size() + edit.user.size() +
             kEditOverheadBytes;
  }
  if (bytes > kMaxQueueEditBytes) {
    return fail("The edits would have {} bytes, and may have {}; move some into the files", bytes,
                kMaxQueueEditBytes);
  }
  return {};
}

Site::Pairs scheduler_settings(const Site& site, const QueueEdits& edits) {
  Site::Pairs settings;
  for (const std::string& key : site.keys_under("")) {
    if (key.starts_with(global_key("")) || edits.by_key.contains(key) ||
        site.origin(key).file.ends_with("/capacity-scheduler.xml")) {
      settings.emplace_back(key, site.written(key).value_or(""));
    }
  }
  return settings;
}

}  // namespace heddle::config
