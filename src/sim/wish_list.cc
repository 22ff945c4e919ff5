#include "sim/wish_list.h"

namespace heddle::sim {

void WishList::add(const Task& task, Instant now) {
  const auto [entry, is_new] =
      indexes_.try_emplace({task.priority, task.size.amounts, task.label}, groups_.size());
  if (is_new) {
    groups_.push_back({.kind = &task});
  }
  Group& group = groups_[entry->second];
  group.wishes[++turns_] = {&task, now};
  if (!task.host.empty()) {
    group.by_host.emplace(task.host, turns_);
  }
  count(entry->second, task, 1);
}

std::optional<WishList::Wish> WishList::take(const cluster::Grant& grant) {
  Group& group = groups_.at(grant.key.request_id);
  if (group.wishes.empty()) {
    return std::nullopt;
  }
  const std::string& host = grant.node->id.host;
  const auto local = group.by_host.lower_bound({host, 0});
  const std::uint64_t turn = local != group.by_host.end() && local->first == host
                                 ? local->second
                                 : group.wishes.begin()->first;
  const Wish wish = group.wishes.extract(turn).mapped();
  group.by_host.erase({wish.task->host, turn});
  count(grant.key.request_id, *wish.task, -1);
  return wish;
}

void WishList::count(std::size_t group, const Task& task, std::int32_t change) {
  memory_mb_ += task.size.memory_mb() * change;
  for (const std::string& place : {std::string(scheduler::kAnywhere), task.host, task.rack}) {
    if (!place.empty()) {
      groups_[group].counts[place] += change;
      changed_.emplace(group, place);
    }
  }
}

std::vector<scheduler::AskRow> WishList::take_rows() {
  std::vector<scheduler::AskRow> rows;
  for (const auto& [index, place] : std::exchange(changed_, {})) {
    Group& group = groups_[index];
    rows.push_back({.key = {group.kind->priority, static_cast<std::int64_t>(index)},
                    .place = place,
                    .size = group.kind->size,
                    .count = group.counts[place],
                    .label = place == scheduler::kAnywhere ? group.kind->label : std::nullopt});
  }
  return rows;
}

}  // namespace heddle::sim
