#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "base/time.h"
#include "model/ids.h"
#include "node/keep/footprint.h"

namespace heddle::node {

// The account of kept containers: the room that they take together, and in what order they go. A
// resource counts once, however many hold it.
class Shelf {
 public:
  struct Item {
    Timestamp ended;
    Duration wished;  // these two count from `ended`
    Duration granted;
    Footprint footprint;

    [[nodiscard]] Timestamp until() const { return ended + granted; }
  };

  void put(const ContainerId& id, Item item);
  Item take(const ContainerId& id);
  void set_delay(const ContainerId& id, Duration wished, Duration granted);

  [[nodiscard]] const Item* find(const ContainerId& id) const;
  [[nodiscard]] const std::map<ContainerId, Item>& items() const { return items_; }
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }

  // Only while it has any.
  [[nodiscard]] ContainerId oldest() const { return by_age_.begin()->second; }
  [[nodiscard]] std::pair<Timestamp, ContainerId> first_due() const {
    return *by_deadline_.begin();
  }

  // The oldest that have files on the device: as many as have that much of their own there.
  [[nodiscard]] std::vector<ContainerId> oldest_on(dev_t device, std::int64_t bytes) const;

 private:
  void count(const Footprint& footprint, int sign);

  std::map<ContainerId, Item> items_;
  std::set<std::pair<Timestamp, ContainerId>> by_age_;
  std::set<std::pair<Timestamp, ContainerId>> by_deadline_;
  std::map<Path, std::int64_t> holders_;
  std::int64_t bytes_ = 0;
};

}  // namespace heddle::node
