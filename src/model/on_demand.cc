#include "model/on_demand.h"

#include <absl/strings/str_split.h>

#include <algorithm>

#include "base/text.h"

namespace heddle {
namespace {

Result<> check_templates(const QueuePlan& plan, const Sprout& sprout) {
  const QueueSpec& existing = plan.queues[sprout.parent];
  const QueueSpec* above = &existing;
  for (std::size_t level = 0; level < sprout.names.size() && above != nullptr; ++level) {
    above = find_template(plan, *above, sprout.names[level], level + 1 == sprout.names.size());
  }
  if (above != nullptr) {
    return {};
  }
  if (existing.is_leaf()) {
    return fail("{} is a leaf queue", existing.path);
  }
  return fail("{} makes no queues {}", existing.path,
              existing.nursery ? "that far below it" : "on demand");
}

}  // namespace

std::vector<std::string> split_path(const std::string& path) { return absl::StrSplit(path, '.'); }

bool is_queue_name(const std::string& name) {
  return !name.empty() && name.size() <= kMaxQueueNameBytes && !name.contains('.') &&
         name == trim(name) && name == printable(name);
}

const QueueSpec* find_template(const QueuePlan& plan, const QueueSpec& parent,
                               const std::string& name, bool is_leaf) {
  if (!parent.nursery) {
    return nullptr;
  }
  const Nursery& nursery = plan.nurseries[*parent.nursery];
  const std::map<std::string, QueueSpec>& templates = is_leaf ? nursery.leaves : nursery.parents;
  const auto found = templates.find(templates.contains(name) ? name : "");
  return found == templates.end() ? nullptr : &found->second;
}

Result<Sprout> find_sprout(const QueuePlan& plan, const QueueNames& names,
                           const std::string& path) {
  const std::vector<std::string> parts = split_path(path);
  if (!std::ranges::all_of(parts, is_queue_name)) {
    return fail(
        "each part of a path has 1 to {} bytes, no control character, and no space at "
        "either end",
        kMaxQueueNameBytes);
  }
  const std::optional<std::size_t> first = names.find(parts.front());
  if (!first) {
    return names.is_ambiguous(parts.front()) ? fail("{} is ambiguous", parts.front())
                                             : fail("there is no queue {}", parts.front());
  }
  Sprout sprout{.parent = *first, .path = plan.queues[*first].path};
  for (std::size_t level = 1; level < parts.size(); ++level) {
    sprout.path += "." + parts[level];
    if (const std::optional<std::size_t> existing = names.find(sprout.path)) {
      sprout.parent = *existing;
    } else {
      sprout.names.push_back(parts[level]);
    }
  }
  if (split_path(sprout.path).size() > kMaxQueueDepth) {
    return fail("queues may be nested {} deep", kMaxQueueDepth);
  }
  HEDDLE_TRY(check_templates(plan, sprout));
  return sprout;
}

}  // namespace heddle
