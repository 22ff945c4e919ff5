#include "scheduler/reference_model.h"

#include <algorithm>
#include <tuple>

namespace heddle::scheduler {
namespace {

AskRow* row_for(std::vector<AskRow>& rows, AskKey key, std::string_view place) {
  const auto found = std::ranges::find_if(
      rows, [&](const AskRow& row) { return row.key == key && row.place == place; });
  return found == rows.end() ? nullptr : &*found;
}

}  // namespace

Resources ReferenceModel::total() const {
  Resources sum;
  for (const auto& [ref, node] : nodes) {
    sum += node.size;
  }
  return sum;
}

QueueLimits ReferenceModel::limits(QueueIndex queue) const {
  return compute_limits(*plan, total())[queue];
}

Resources ReferenceModel::used(QueueIndex queue, const std::string& user) const {
  const std::string prefix = plan->queues[queue].path + ".";
  Resources sum;
  for (const auto& [ref, grant] : grants) {
    const App* app = grant.application ? &apps.at(grant.application) : nullptr;
    if (app != nullptr && (app->queue + ".").starts_with(prefix) &&
        (user.empty() || user == app->spec.user)) {
      sum += grant.size;
    }
  }
  return sum;
}

Resources ReferenceModel::masters(const std::string& leaf, const std::string& user) const {
  Resources sum;
  for (const auto& [ref, app] : apps) {
    if (app.admitted && app.queue == leaf && (user.empty() || user == app.spec.user)) {
      sum += app.spec.master_size;
    }
  }
  return sum;
}

Resources ReferenceModel::free_on(NodeRef node) const {
  Resources free = nodes.at(node).size;
  for (const auto& [ref, grant] : grants) {
    free -= grant.node == node ? grant.size : Resources();
  }
  return free;
}

Resources ReferenceModel::room_on_path(QueueIndex queue) const {
  const Resources own = limits(queue).maximum - used(queue);
  const auto parent = plan->queues[queue].parent;
  return parent ? min_each(own, room_on_path(*parent)) : own;
}

std::vector<AppRef> ReferenceModel::in_order(const std::string& leaf) const {
  std::vector<AppRef> result;
  for (const auto& [ref, app] : apps) {
    if (app.queue == leaf) {
      result.push_back(ref);
    }
  }
  std::ranges::sort(result, {}, [this](AppRef ref) {
    return std::pair(-apps.at(ref).spec.priority, apps.at(ref).arrival);
  });
  return result;
}

std::vector<ContainerRef> ReferenceModel::uncollected(AppRef application) const {
  std::vector<ContainerRef> result;
  for (const auto& [ref, grant] : grants) {
    if (grant.application == application && !grant.collected) {
      result.push_back(ref);
    }
  }
  std::ranges::sort(result, {}, [this](ContainerRef ref) { return grants.at(ref).order; });
  return result;
}

std::optional<AppRef> ReferenceModel::next_to_admit(const std::string& leaf) const {
  const Measure measure(*plan);
  const QueueIndex index = QueueNames(*plan).find(leaf).value();
  const QueueSpec& spec = plan->queues[index];
  const Resources reach = measure.round_down(used(index) + room_on_path(index));
  const Resources for_all = queue_master_limit(spec, limits(index), reach, measure).limit;
  const Resources for_user = user_master_limit(spec, limits(index), measure).limit;
  for (const AppRef ref : in_order(leaf)) {
    const ApplicationSpec& app = apps.at(ref).spec;
    const bool fits = measure.fits(app.master_size, for_all - masters(leaf)) &&
                      measure.fits(app.master_size, for_user - masters(leaf, app.user));
    if (!apps.at(ref).admitted && (fits || masters(leaf) == Resources())) {
      return ref;
    }
  }
  return std::nullopt;
}

std::optional<ReferenceModel::Turn> ReferenceModel::next_turn(Instant now) const {
  return turn_in(kRootQueue, now);
}

std::optional<ReferenceModel::Turn> ReferenceModel::turn_in(QueueIndex queue, Instant now) const {
  if (plan->queues[queue].is_leaf()) {
    return turn_in_leaf(queue, now);
  }
  const Measure measure(*plan);
  std::set<QueueRank> children;
  for (const QueueIndex child : plan->queues[queue].children) {
    children.insert(rank_queue(child, measure.share(used(child), total()),
                               measure.share(limits(child).guarantee, total())));
  }
  for (const QueueRank& child : children) {
    if (auto turn = turn_in(child.index, now)) {
      return turn;
    }
  }
  return std::nullopt;
}

std::optional<ReferenceModel::Turn> ReferenceModel::turn_in_leaf(QueueIndex leaf,
                                                                 Instant now) const {
  const Measure measure(*plan);
  const QueueLimits own = limits(leaf);
  for (const AppRef ref : in_order(plan->queues[leaf].path)) {
    const App& app = apps.at(ref);
    const double held = measure.share(used(leaf, app.spec.user), total());
    if (!app.admitted || (own.per_user && held > measure.share(*own.per_user, total()))) {
      continue;
    }
    for (const auto& [key, request] : app.requests) {
      if (request.wanted == 0 || !measure.fits(request.size, own.maximum)) {
        continue;
      }
      if (!measure.fits(request.size, own.maximum - used(leaf))) {
        return std::nullopt;
      }
      const std::set<NodeRef> best = best_nodes(app, request, now);
      if (!best.empty() && measure.fits(request.size, room_on_path(leaf))) {
        return Turn{ref, key, best};
      }
    }
  }
  return std::nullopt;
}

std::set<NodeRef> ReferenceModel::best_nodes(const App& app, const Request& request,
                                             Instant now) const {
  const bool names_hosts =
      !std::ranges::all_of(request.places, [](const auto& place) { return is_rack(place.first); });
  std::set<NodeRef> on_host;
  std::set<NodeRef> in_rack;
  std::set<NodeRef> anywhere;
  for (const auto& [ref, node] : nodes) {
    if (!Measure(*plan).fits(request.size, free_on(ref)) || app.blacklist.contains(node.host) ||
        app.blacklist.contains(node.rack)) {
      continue;
    }
    if (request.places.contains(node.host)) {
      on_host.insert(ref);
    }
    if (request.places.contains(node.rack) && request.places.at(node.rack).any_node &&
        (!names_hosts || now >= request.delays.racks_from)) {
      in_rack.insert(ref);
    }
    if (request.any_node && (request.places.empty() || now >= request.delays.anywhere_from)) {
      anywhere.insert(ref);
    }
  }
  if (!on_host.empty()) {
    return on_host;
  }
  return in_rack.empty() ? anywhere : in_rack;
}

void ReferenceModel::restart_delay(Request& request, Instant now) const {
  restart_locality_delay(request.delays, plan->locality_delay, nodes.size(), now);
}

void ReferenceModel::grant(ContainerRef container, const Turn& turn, NodeRef node, Instant now) {
  Request& request = apps.at(turn.application).requests.at(turn.key);
  Grant made{turn.application, node, request.size, turn.key, ++grants_made_, false, {}};
  --request.wanted;
  for (const std::string& place : {nodes.at(node).host, nodes.at(node).rack}) {
    if (request.places.contains(place)) {
      made.used_places[place] = request.places[place];
      if (--request.places[place].count == 0) {
        request.places.erase(place);
      }
    }
  }
  if (made.used_places.contains(nodes.at(node).host)) {
    restart_delay(request, now);
  }
  grants[container] = made;
}

void ReferenceModel::update_asks(AppRef application, std::vector<AskRow> rows, Instant now) {
  for (const ContainerRef ref : uncollected(application)) {
    const Grant& grant = grants.at(ref);
    AskRow* all = row_for(rows, grant.key, kAnywhere);
    if (all != nullptr && all->size != grant.size) {
      continue;
    }
    if (all != nullptr && all->count == 0) {
      grants.erase(ref);
      continue;
    }
    for (AskRow& row : rows) {
      if (row.key == grant.key && (&row == all || grant.used_places.contains(row.place))) {
        row.count = std::max(row.count - 1, 0);
      }
    }
  }
  for (const AskRow& row : rows) {
    Request& request = apps.at(application).requests[row.key];
    if (row.place == kAnywhere) {
      if (request.wanted == 0) {
        restart_delay(request, now);
      }
      request.size = row.count > 0 ? row.size : request.size;
      request.wanted = row.count;
      request.any_node = row.relax_locality;
    } else if (row.count > 0) {
      request.places[row.place] = {row.count, row.relax_locality};
    } else {
      request.places.erase(row.place);
    }
  }
}

void ReferenceModel::remove_node(NodeRef node, Instant now) {
  for (const auto& [ref, grant] : grants) {
    if (grant.node != node) {
      continue;
    }
    Request& request = apps.at(grant.application).requests.at(grant.key);
    if (request.size == grant.size) {
      ++request.wanted;
      restart_delay(request, now);
      for (const auto& [place, wish] : grant.used_places) {
        Wish& restored = request.places.try_emplace(place, Wish{0, wish.any_node}).first->second;
        ++restored.count;
      }
    }
  }
  std::erase_if(grants, [&](const auto& entry) { return entry.second.node == node; });
  nodes.erase(node);
}

}  // namespace heddle::scheduler
