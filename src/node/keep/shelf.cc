#include "node/keep/shelf.h"

namespace heddle::node {

void Shelf::put(const ContainerId& id, Item item) {
  by_age_.emplace(item.ended, id);
  by_deadline_.emplace(item.until(), id);
  count(item.footprint, 1);
  items_.emplace(id, std::move(item));
}

Shelf::Item Shelf::take(const ContainerId& id) {
  Item item = std::move(items_.extract(id).mapped());
  by_age_.erase({item.ended, id});
  by_deadline_.erase({item.until(), id});
  count(item.footprint, -1);
  return item;
}

void Shelf::set_delay(const ContainerId& id, Duration wished, Duration granted) {
  Item& item = items_.at(id);
  by_deadline_.erase({item.until(), id});
  item.wished = wished;
  item.granted = granted;
  by_deadline_.emplace(item.until(), id);
}

void Shelf::count(const Footprint& footprint, int sign) {
  for (const auto& [device, bytes] : footprint.own) {
    bytes_ += sign * bytes;
  }
  for (const auto& [path, share] : footprint.resources) {
    const std::int64_t before = holders_[path];
    const std::int64_t after = holders_[path] += sign;
    if (before == 0 || after == 0) {
      bytes_ += sign * share.bytes;
    }
    if (after == 0) {
      holders_.erase(path);
    }
  }
}

const Shelf::Item* Shelf::find(const ContainerId& id) const {
  const auto found = items_.find(id);
  return found == items_.end() ? nullptr : &found->second;
}

std::vector<ContainerId> Shelf::oldest_on(dev_t device, std::int64_t bytes) const {
  std::vector<ContainerId> chosen;
  for (auto next = by_age_.begin(); next != by_age_.end() && bytes > 0; ++next) {
    const Footprint& footprint = items_.at(next->second).footprint;
    if (footprint.touches(device)) {
      chosen.push_back(next->second);
      bytes -= footprint.own.contains(device) ? footprint.own.at(device) : 0;
    }
  }
  return chosen;
}

}  // namespace heddle::node
