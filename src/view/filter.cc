#include "view/filter.h"

#include <absl/strings/match.h>

#include <algorithm>

namespace heddle::view {
namespace {

template <class T>
bool allows(const std::vector<T>& wanted, const T& value) {
  return wanted.empty() || std::ranges::find(wanted, value) != wanted.end();
}

bool has_in_any_case(const std::vector<std::string>& words, const std::string& word) {
  return std::ranges::any_of(
      words, [&word](const std::string& other) { return absl::EqualsIgnoreCase(word, other); });
}

bool is_in_queue(const ApplicationRow& application, const std::string& path) {
  const std::string& own = application.queue;
  const bool is_below =
      own.size() > path.size() && own.starts_with(path) && own[path.size()] == '.';
  return own == path || (is_below && !is_final(application.state));
}

// The filter's queues are full paths here.
bool passes(const ApplicationRow& application, const ApplicationFilter& filter) {
  const auto holds_it = [&](const std::string& path) { return is_in_queue(application, path); };
  const auto tags_it = [&](const std::string& tag) {
    return has_in_any_case(application.tags, tag);
  };
  return allows(filter.states, application.state) && allows(filter.users, application.user) &&
         (!filter.final_status || filter.final_status == application.final_status) &&
         (!filter.name || filter.name == application.name) &&
         filter.started.contains(application.started) &&
         filter.finished.contains(application.finished) &&
         (filter.types.empty() || has_in_any_case(filter.types, application.type)) &&
         (filter.queues.empty() || std::ranges::any_of(filter.queues, holds_it)) &&
         (filter.tags.empty() || std::ranges::any_of(filter.tags, tags_it));
}

}  // namespace

bool may_view(const Snapshot& snapshot, const Viewer& viewer, const ApplicationRow& application) {
  if (viewer.sees_all || viewer.principal.name == application.user ||
      application.view_acl.admits(viewer.principal)) {
    return true;
  }
  const auto queue = snapshot.find_queue(application.queue);
  return queue && snapshot.plan().lists(*queue, &QueueSpec::administer_acl, viewer.principal);
}

std::vector<const ApplicationRow*> select(const Snapshot& snapshot,
                                          const ApplicationFilter& filter) {
  ApplicationFilter resolved = filter;
  for (std::string& queue : resolved.queues) {
    if (const auto index = snapshot.find_queue(queue)) {
      queue = snapshot.plan().queues[*index].path;
    }
  }
  std::vector<const ApplicationRow*> selected;
  for (const ApplicationRow& application : snapshot.applications()) {
    if (selected.size() >= filter.limit) {
      break;
    }
    if (passes(application, resolved) &&
        (!filter.viewable_by || may_view(snapshot, *filter.viewable_by, application))) {
      selected.push_back(&application);
    }
  }
  return selected;
}

}  // namespace heddle::view
