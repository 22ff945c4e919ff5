#include "scheduler/reference_model.h"

#include <algorithm>

#include "scheduler/reference_arithmetic.h"

namespace heddle::scheduler {
namespace {

AskRow* row_for(std::vector<AskRow>& rows, AskKey key, std::string_view place) {
  const auto found = std::ranges::find_if(
      rows, [&](const AskRow& row) { return row.key == key && row.place == place; });
  return found == rows.end() ? nullptr : &*found;
}

void apply(const AskRow& row, ReferenceModel::Request& request) {
  if (row.place != kAnywhere) {
    request.places[row.place] = {row.count, row.relax_locality};
    std::erase_if(request.places, [](const auto& place) { return place.second.count == 0; });
    return;
  }
  if (row.count > 0) {
    request.size = row.size;
    request.label = row.label.value_or("");
  }
  request.wanted = row.count;
  request.any_node = row.relax_locality;
  request.is_for_master = row.is_for_master;
}

}  // namespace

QueueIndex ReferenceModel::leaf_of(const App& app) const {
  return std::ranges::find(plan->queues, app.queue, &QueueSpec::path) - plan->queues.begin();
}

std::optional<bool> ReferenceModel::has_place_in(QueueIndex leaf, const std::string& user) const {
  using reference::Fraction;
  const QueueSpec& spec = plan->queues[leaf];
  Fraction share = spec.scales_applications ? reference::written_share(*plan, leaf, "") : 1;
  for (const auto& [label, partition] : spec.labelled) {
    share = spec.scales_applications ? std::max(share, reference::written_share(*plan, leaf, label))
                                     : share;
  }
  Fraction for_one_user = 1;
  if (const std::optional<Ratio>& factor = spec.user_limit_factor.value) {
    for_one_user =
        std::min(Fraction(spec.minimum_user_share.value) * Fraction(*factor), for_one_user);
  }
  std::int64_t all = 0;
  std::int64_t own = 0;
  for (const auto& [ref, app] : apps) {
    all += app.queue == spec.path ? 1 : 0;
    own += app.queue == spec.path && app.spec.user == user ? 1 : 0;
  }
  const auto has_place = [&](const Fraction& error) {
    const std::int64_t most = (share * spec.maximum_applications.value * (error + 1)).floor();
    return !spec.stopped && all < most && own < (for_one_user * most).floor();
  };
  const Fraction error = spec.scales_applications ? Fraction(1, 1'000'000) : 0;
  return has_place(error) == has_place(error * -1) ? std::optional(has_place(0)) : std::nullopt;
}

// A request lets so many heartbeats pass, but no more than one from each node.
void ReferenceModel::restart_delay(Request& request, Instant now) const {
  const LocalityDelay& delay = plan->locality_delay;
  const std::int64_t beats_per_interval = nodes.empty() ? 1 : std::ssize(nodes);
  const auto time_of = [&](std::int64_t beats) {
    return beats >= beats_per_interval
               ? delay.heartbeat_interval
               : delay.heartbeat_interval * std::max(beats, 0L) / beats_per_interval;
  };
  request.racks_from = now + time_of(delay.before_racks);
  request.anywhere_from =
      request.racks_from +
      time_of(delay.before_anywhere == -1 ? delay.before_racks : delay.before_anywhere);
}

bool ReferenceModel::lends(const std::string& label) const {
  return is_exclusive.contains(label) && !is_exclusive.at(label);
}

std::vector<ContainerRef> ReferenceModel::uncollected(AppRef application) const {
  std::vector<ContainerRef> result;
  for (const auto& [ref, held] : grants) {
    if (held.application == application && !held.collected) {
      result.push_back(ref);
    }
  }
  std::ranges::sort(result, {}, [this](ContainerRef ref) { return grants.at(ref).order; });
  return result;
}

void ReferenceModel::update_asks(AppRef application, std::vector<AskRow> rows,
                                 const Resources& largest, Instant now) {
  for (AskRow& row : rows) {
    row.size = reference::container_size(*plan, leaf_of(application), row.label.value_or(""),
                                         row.size, largest);
  }
  for (const ContainerRef ref : uncollected(application)) {
    const Grant& held = grants.at(ref);
    AskRow* all = row_for(rows, held.key, kAnywhere);
    if (all != nullptr && (all->size != held.size || all->label != held.asked_label)) {
      continue;
    }
    if (all != nullptr && all->count == 0) {
      grants.erase(ref);
      continue;
    }
    for (AskRow& row : rows) {
      if (row.key == held.key && (&row == all || held.used_places.contains(row.place))) {
        row.count = std::max(row.count - 1, 0);
      }
    }
  }
  for (const AskRow& row : rows) {
    Request& request = apps.at(application).requests[row.key];
    if (row.place == kAnywhere && request.wanted == 0) {
      request.unserved_since = now;
      restart_delay(request, now);
    }
    apply(row, request);
  }
}

void ReferenceModel::grant(ContainerRef container, Grant made, Instant now) {
  Request& request = apps.at(made.application).requests.at(made.key);
  const NodeSpec& node = nodes.at(made.node);
  made.size = request.size;
  made.asked_label = request.label;
  made.order = ++grants_made;
  made.is_master = request.is_for_master;
  request.unserved_since = now;
  --request.wanted;
  for (const std::string& place : {node.host, node.rack}) {
    if (request.places.contains(place)) {
      made.used_places[place] = request.places[place];
      if (--request.places[place].count == 0) {
        request.places.erase(place);
      }
    }
  }
  if (made.used_places.contains(node.host)) {
    restart_delay(request, now);
  }
  grants[container] = made;
}

Scheduler::Collection ReferenceModel::collect(AppRef application) {
  Scheduler::Collection collection;
  for (const ContainerRef ref : uncollected(application)) {
    Grant& held = grants.at(ref);
    if (const ContainerRef target = apps.at(application).requests.at(held.key).grows) {
      grants.at(target).size += held.size;
      apps.at(application).requests.erase(held.key);
      grants.erase(ref);
      collection.grown.push_back(target);
    } else {
      held.collected = true;
      collection.granted.push_back(ref);
    }
  }
  return collection;
}

void ReferenceModel::grow(ContainerRef container, AskKey key, const Resources& size) {
  const Grant& held = grants.at(container);
  const NodeSpec& node = nodes.at(held.node);
  apps.at(held.application).requests[key] = {.size = size - held.size,
                                             .label = node.label,
                                             .wanted = 1,
                                             .any_node = false,
                                             .places = {{node.host, {1}}},
                                             .grows = container};
}

void ReferenceModel::disown(ContainerRef container) {
  const AppRef owner = std::exchange(grants.at(container).application, {});
  if (!owner) {
    return;
  }
  auto& requests = apps.at(owner).requests;
  std::erase_if(grants, [&](const auto& entry) {
    const Grant& held = entry.second;
    return held.application == owner && !held.collected && requests.at(held.key).grows == container;
  });
  std::erase_if(requests, [&](const auto& entry) { return entry.second.grows == container; });
}

void ReferenceModel::lose(ContainerRef container, Instant now) {
  const Grant lost = grants.extract(container).mapped();
  Request& request = apps.at(lost.application).requests.at(lost.key);
  if (request.size == lost.size && request.label == lost.asked_label) {
    ++request.wanted;
    restart_delay(request, now);
    for (const auto& [place, wish] : lost.used_places) {
      ++request.places.try_emplace(place, Wish{0, wish.any_node}).first->second.count;
    }
  }
}

void ReferenceModel::trim_closed_nodes() {
  for (const NodeRef node : closed_nodes) {
    Resources& size = nodes.at(node).size = {};
    for (const auto& [ref, held] : grants) {
      size += held.node == node ? held.size : Resources();
    }
  }
}

void ReferenceModel::relabel(NodeRef node, const std::string& label) {
  nodes.at(node).label = label;
  for (auto& [ref, held] : grants) {
    held.is_borrowed = held.is_borrowed && held.node != node;
  }
  for (auto& [ref, app] : apps) {
    for (auto& [key, request] : app.requests) {
      if (request.grows && grants.at(request.grows).node == node) {
        request.label = label;
      }
    }
  }
}

}  // namespace heddle::scheduler
