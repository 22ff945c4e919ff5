#include "scheduler/locator.h"

#include <algorithm>

namespace heddle::scheduler {
namespace {

Wish wish_for(const NamedPlaces& places, const std::string& place) {
  const auto found = places.wishes.find(place);
  return found == places.wishes.end() ? Wish() : found->second;
}

}  // namespace

NodeRef Locator::find_among(AskRef ref, ShapeId shape, NamedPlaces& places, auto find_in) {
  while (!places.open.empty()) {
    auto place = places.open.upper_bound(places.last_tried);
    if (place == places.open.end()) {
      place = places.open.begin();
    }
    places.last_tried = *place;
    if (const NodeRef node = find_in(*place)) {
      return node;
    }
    watches_.emplace(*place, shape, ref);
    places.open.erase(place);
  }
  return {};
}

NodeRef Locator::find(AskRef ref, Ask& ask, const Blacklist& blacklist, NodeIndex& nodes,
                      Instant now) {
  const ShapeId shape = ask.shape.value();
  Wishes& wishes = ask.wishes;
  NodeRef node = find_among(ref, shape, wishes.hosts, [&](const std::string& host) {
    return nodes.find_on_host(host, shape, blacklist);
  });
  if (!node && wishes.allows_racks(now)) {
    node = find_among(ref, shape, wishes.racks, [&](const std::string& rack) {
      return nodes.find_in_rack(rack, shape, blacklist);
    });
  }
  if (!node && wishes.allows_anywhere(now) && wishes.anywhere_is_open) {
    node = nodes.find_anywhere(shape, blacklist);
    if (!node) {
      wishes.anywhere_is_open = false;
      watches_.emplace(kAnywhere, shape, ref);
    }
  }
  if (const auto widening = node ? std::nullopt : next_widening(wishes, now)) {
    widenings_.emplace(*widening, ref);
  }
  return node;
}

void Locator::unwatch(const std::string& place, AskRef ref, const Ask& ask) {
  if (ask.shape) {
    watches_.erase(Watch(place, *ask.shape, ref));
  }
}

void Locator::set_wish(AskRef ref, Ask& ask, const std::string& place, Wish wish) {
  NamedPlaces& places = ask.wishes.of_kind(place);
  wish.any_node = wish.any_node || !is_rack(place);
  unwatch(place, ref, ask);
  if (wish.count > 0) {
    places.wishes[place] = wish;
  } else {
    places.wishes.erase(place);
  }
  if (wish.count > 0 && wish.any_node) {
    places.open.insert(place);
  } else {
    places.open.erase(place);
  }
}

Match Locator::use_wishes(AskRef ref, Ask& ask, const NodeSpec& node) {
  if (ask.wishes.size() == 0) {
    return {};
  }
  const Wish host = wish_for(ask.wishes.hosts, node.host);
  const Wish rack = wish_for(ask.wishes.racks, node.rack);
  set_wish(ref, ask, node.host, {host.count - 1});
  set_wish(ref, ask, node.rack, {rack.count - 1, rack.any_node});
  return {.host = host.count > 0, .rack = rack.count > 0, .rack_any_node = rack.any_node};
}

void Locator::restore_wishes(AskRef ref, Ask& ask, const NodeSpec& node, Match match) {
  if (match.host) {
    set_wish(ref, ask, node.host, {wish_for(ask.wishes.hosts, node.host).count + 1});
  }
  if (match.rack) {
    const Wish wish = wish_for(ask.wishes.racks, node.rack);
    set_wish(ref, ask, node.rack,
             {wish.count + 1, wish.count > 0 ? wish.any_node : match.rack_any_node});
  }
}

void Locator::reopen(AskRef ref, Ask& ask) {
  for (NamedPlaces* places : {&ask.wishes.hosts, &ask.wishes.racks}) {
    for (const auto& [place, wish] : places->wishes) {
      if (wish.any_node && places->open.insert(place).second) {
        unwatch(place, ref, ask);
      }
    }
  }
  if (!std::exchange(ask.wishes.anywhere_is_open, true)) {
    unwatch(std::string(kAnywhere), ref, ask);
  }
}

void Locator::wake_watchers(const std::string& place, const ShapeSet& fits, Slab<Ask>& asks,
                            std::vector<AskRef>& woken) {
  auto watch = watches_.lower_bound(Watch(place, 0, {}));
  while (watch != watches_.end() && std::get<std::string>(*watch) == place) {
    const auto shape = std::get<ShapeId>(*watch);
    if (!fits.contains(shape)) {
      watch = watches_.lower_bound(Watch(place, shape + 1, {}));
      continue;
    }
    woken.push_back(std::get<AskRef>(*watch));
    Wishes& wishes = asks[woken.back()].wishes;
    if (place == kAnywhere) {
      wishes.anywhere_is_open = true;
    } else {
      wishes.of_kind(place).open.insert(place);
    }
    watch = watches_.erase(watch);
  }
}

std::vector<AskRef> Locator::wake(const std::vector<NodeRef>& freed, const NodeIndex& nodes,
                                  Slab<Ask>& asks, Instant now) {
  std::vector<AskRef> woken;
  for (auto node = freed.begin(); node != freed.end() && !watches_.empty(); ++node) {
    const Node& roomy = nodes.all()[*node];
    for (const std::string& place : {roomy.spec.host, roomy.spec.rack, std::string(kAnywhere)}) {
      wake_watchers(place, roomy.fits, asks, woken);
    }
  }
  while (!widenings_.empty() && widenings_.begin()->first <= now) {
    if (const AskRef ask = widenings_.begin()->second; asks.contains(ask)) {
      woken.push_back(ask);
    }
    widenings_.erase(widenings_.begin());
  }
  return woken;
}

std::optional<Instant> Locator::next_deadline() const {
  return widenings_.empty() ? std::nullopt : std::optional(widenings_.begin()->first);
}

void restart_locality_delay(Wishes& wishes, const LocalityDelay& delay, std::size_t nodes,
                            Instant now) {
  // In one interval every node beats once, and YARN never waits for more than that.
  const auto cluster = std::max<std::int64_t>(static_cast<std::int64_t>(nodes), 1);
  const auto time_for = [&](std::int64_t heartbeats) {
    return delay.heartbeat_interval * std::clamp(heartbeats, 0L, cluster) / cluster;
  };
  const bool as_long_again = delay.before_anywhere < 0;
  wishes.racks_from = now + time_for(delay.before_racks);
  wishes.anywhere_from =
      wishes.racks_from + time_for(as_long_again ? delay.before_racks : delay.before_anywhere);
}

std::optional<Instant> next_widening(const Wishes& wishes, Instant now) {
  if (!wishes.allows_racks(now) && !wishes.racks.open.empty()) {
    return wishes.racks_from;
  }
  if (wishes.any_node && !wishes.allows_anywhere(now)) {
    return wishes.anywhere_from;
  }
  return std::nullopt;
}

}  // namespace heddle::scheduler
