#include "scheduler/locator.h"

#include <algorithm>
#include <limits>

namespace heddle::scheduler {

Search Locator::begin_search(const Ask& ask, PoolIndex pool) {
  Search search{.pool = pool, .standing = fresh_standing(pool)};
  for (const Wishes::Places* places : {&ask.wishes.hosts, &ask.wishes.racks}) {
    for (const auto& [place, wish] : *places) {
      if (wish.any_node) {
        search.of_kind(place).places.insert(place);
      }
    }
  }
  return search;
}

void Locator::end_search(AskRef ref, const Ask& ask, const Search& search) {
  for (const Wishes::Places* places : {&ask.wishes.hosts, &ask.wishes.racks}) {
    for (const auto& [place, wish] : *places) {
      watches_.erase(Watch(search.pool, place, *ask.shape, ref));
    }
  }
  if (!search.anywhere_is_open) {
    watches_.erase(Watch(search.pool, kAnywhere, *ask.shape, ref));
  }
}

NodeRef Locator::find_among(AskRef ref, ShapeId shape, PoolIndex pool, Search::Open& open,
                            auto find_in) {
  while (!open.places.empty()) {
    auto place = open.places.upper_bound(open.last_tried);
    if (place == open.places.end()) {
      place = open.places.begin();
    }
    open.last_tried = *place;
    if (const NodeRef node = find_in(*place)) {
      return node;
    }
    watches_.emplace(pool, *place, shape, ref);
    open.places.erase(place);
  }
  return {};
}

NodeRef Locator::find(AskRef ref, Ask& ask, PoolIndex pool, const Blacklist& blacklist,
                      const NodeIndex& nodes, Instant now) {
  const ShapeId shape = ask.shape.value();
  const ShapeSet wanted = ShapeSet::of(shape);
  const Wishes& wishes = ask.wishes;
  Search& search = ask.search_in(pool);
  const auto is_allowed = [&](NodeRef node) {
    return wishes.would_take(node, nodes.all()[node], blacklist);
  };

  NodeRef node = find_among(ref, shape, pool, search.hosts, [&](const std::string& host) {
    const auto candidates = nodes.on_host(host);
    const auto found = std::ranges::find_if(candidates, [&](NodeRef candidate) {
      const Node& on_host = nodes.all()[candidate];
      return on_host.is_in(pool) && on_host.fits.contains(shape) && is_allowed(candidate);
    });
    return found == candidates.end() ? NodeRef() : *found;
  });
  if (!node && wishes.allows_racks(now)) {
    node = find_among(ref, shape, pool, search.racks, [&](const std::string& name) {
      const NodeGroup* rack = blacklist.contains(name) ? nullptr : nodes.zone(pool).rack(name);
      return rack == nullptr ? NodeRef() : rack->find(wanted, is_allowed);
    });
  }
  if (!node && wishes.allows_anywhere(now) && search.anywhere_is_open) {
    node = nodes.zone(pool).ring().find(wanted, is_allowed);
    if (!node) {
      search.anywhere_is_open = false;
      watches_.emplace(pool, kAnywhere, shape, ref);
    }
  }
  if (const auto widening = node ? std::nullopt : wishes.next_widening(now)) {
    widenings_.emplace(*widening, ref);
  }
  return node;
}

void Locator::set_wish(AskRef ref, Ask& ask, const std::string& place, Wish wish) {
  Wishes::Places& places = is_rack(place) ? ask.wishes.racks : ask.wishes.hosts;
  wish.any_node = wish.any_node || !is_rack(place);
  if (wish.count > 0) {
    places[place] = wish;
  } else {
    places.erase(place);
  }
  for (Search& search : ask.searches) {
    watches_.erase(Watch(search.pool, place, *ask.shape, ref));
    if (wish.count > 0 && wish.any_node) {
      search.of_kind(place).places.insert(place);
    } else {
      search.of_kind(place).places.erase(place);
    }
  }
}

Match Locator::use_wishes(AskRef ref, Ask& ask, const NodeSpec& node) {
  if (ask.wishes.size() == 0) {
    return {};
  }
  const Wish host = ask.wishes.at(node.host);
  const Wish rack = ask.wishes.at(node.rack);
  set_wish(ref, ask, node.host, {host.count - 1});
  set_wish(ref, ask, node.rack, {rack.count - 1, rack.any_node});
  return {.host = host.count > 0, .rack = rack.count > 0, .rack_any_node = rack.any_node};
}

void Locator::restore_wishes(AskRef ref, Ask& ask, const NodeSpec& node, Match match) {
  const auto restore = [&](const std::string& place, bool any_node) {
    const Wish wish = ask.wishes.at(place);
    const std::int32_t count = std::min(wish.count, std::numeric_limits<std::int32_t>::max() - 1);
    set_wish(ref, ask, place, {count + 1, count > 0 ? wish.any_node : any_node});
  };
  if (match.host) {
    restore(node.host, true);
  }
  if (match.rack) {
    restore(node.rack, match.rack_any_node);
  }
}

void Locator::wake_watchers(PoolIndex pool, const std::string& place, const ShapeSet& fits,
                            Slab<Ask>& asks, Woken& woken) {
  auto watch = watches_.lower_bound(Watch(pool, place, 0, {}));
  while (watch != watches_.end() && std::get<0>(*watch) == pool && std::get<1>(*watch) == place) {
    const auto shape = std::get<ShapeId>(*watch);
    if (!fits.contains(shape)) {
      watch = watches_.lower_bound(Watch(pool, place, shape + 1, {}));
      continue;
    }
    const auto ask = std::get<AskRef>(*watch);
    Search& search = asks[ask].search_in(pool);
    if (place == kAnywhere) {
      search.anywhere_is_open = true;
    } else {
      search.of_kind(place).places.insert(place);
    }
    woken.emplace_back(ask, pool);
    watch = watches_.erase(watch);
  }
}

Locator::Woken Locator::wake(const std::vector<NodeRef>& freed, const NodeIndex& nodes,
                             Slab<Ask>& asks) {
  Woken woken;
  for (auto node = freed.begin(); node != freed.end() && !watches_.empty(); ++node) {
    const Node& roomy = nodes.all()[*node];
    for (const auto& [pool, position] : roomy.zones) {
      for (const std::string& place : {roomy.spec.host, roomy.spec.rack, std::string(kAnywhere)}) {
        wake_watchers(pool, place, roomy.fits, asks, woken);
      }
    }
  }
  return woken;
}

std::vector<AskRef> Locator::widen(Instant now) {
  std::vector<AskRef> due;
  while (!widenings_.empty() && widenings_.begin()->first <= now) {
    due.push_back(widenings_.extract(widenings_.begin()).value().second);
  }
  return due;
}

std::optional<Instant> Locator::next_deadline() const {
  return widenings_.empty() ? std::nullopt : std::optional(widenings_.begin()->first);
}

}  // namespace heddle::scheduler
