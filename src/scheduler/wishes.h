#pragma once

#include <absl/container/btree_map.h>
#include <absl/container/btree_set.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "base/time.h"

namespace heddle::scheduler {

inline constexpr std::string_view kAnywhere = "*";

// As in YARN, only the name tells a rack from a host.
constexpr bool is_rack(std::string_view place) { return place.starts_with('/'); }

// How many containers an ask would like in one place.
struct Wish {
  std::int32_t count = 0;

  // False on a rack that is only named as the home of a host.
  bool any_node = true;
};

// The hosts, or the racks, that an ask names.
struct NamedPlaces {
  absl::btree_map<std::string, Wish> wishes;  // none with a count of zero

  // Those that are not known to lack room. The Locator watches the others.
  absl::btree_set<std::string> open;
  std::string last_tried;
};

// Where an ask's containers should go.
struct Wishes {
  NamedPlaces hosts;
  NamedPlaces racks;
  bool any_node = true;  // false for a strict request
  bool anywhere_is_open = true;
  Instant racks_from;
  Instant anywhere_from;

  NamedPlaces& of_kind(std::string_view place) { return is_rack(place) ? racks : hosts; }
  [[nodiscard]] std::size_t size() const { return hosts.wishes.size() + racks.wishes.size(); }

  [[nodiscard]] bool names(const std::string& place) const {
    return (is_rack(place) ? racks : hosts).wishes.contains(place);
  }

  [[nodiscard]] bool allows_racks(Instant now) const {
    return hosts.wishes.empty() || now >= racks_from;
  }

  [[nodiscard]] bool allows_anywhere(Instant now) const {
    return any_node && (size() == 0 || now >= anywhere_from);
  }
};

}  // namespace heddle::scheduler
