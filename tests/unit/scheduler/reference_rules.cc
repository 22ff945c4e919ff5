#include "scheduler/reference_rules.h"

#include <algorithm>
#include <map>
#include <utility>

namespace heddle::scheduler {

ReferenceRules::ReferenceRules(const ReferenceModel& model, std::optional<std::string> label)
    : model_(model), plan_(*model.plan), label_(std::move(label)), names_(plan_), measure_(plan_) {
  for (const auto& [ref, node] : model.nodes) {
    total_ += has(ref) ? node.size : Resources();
  }
  limits_ = compute_limits(plan_, label_, total_);
}

bool ReferenceRules::has(NodeRef node) const {
  const std::string& label = model_.nodes.at(node).label;
  return label_ ? label == *label_ : model_.lends(label);
}

std::size_t ReferenceRules::node_count() const {
  return std::ranges::count_if(model_.nodes, [this](const auto& node) { return has(node.first); });
}

bool ReferenceRules::is_in(const App& app, QueueIndex queue, const std::string& user) const {
  const std::string& path = plan_.queues[queue].path;
  return app.queue.starts_with(path) && (app.queue == path || app.queue[path.size()] == '.') &&
         (user.empty() || user == app.spec.user);
}

bool ReferenceRules::stands_in_line(const App& app, const Request& request) const {
  if (!app.admitted || request.wanted == 0) {
    return false;
  }
  const QueueSpec& leaf = plan_.queues[*names_.find(app.queue)];
  if (label_) {
    return request.label == *label_ && (request.grows || leaf.can_access(*label_));
  }
  return request.label.empty() && !request.grows && leaf.borrows && app.spec.borrows &&
         (!request.is_for_master || plan_.masters_borrow);
}

Usage ReferenceRules::usage(QueueIndex queue, const std::string& user) const {
  Usage sum;
  for (const auto& [ref, app] : model_.apps) {
    if (!is_in(app, queue, user)) {
      continue;
    }
    for (const auto& [container, held] : model_.grants) {
      if (held.application == ref && has(held.node) && held.is_borrowed == !label_) {
        sum.used += held.size;
      }
    }
    for (const auto& [key, request] : app.requests) {
      if (request.wanted > 0 && request.label == label_) {
        sum.pending += request.size * request.wanted;
      }
    }
    for (const auto& [held, reservation] : model_.reservations) {
      if (reservation.is_won && reservation.application == ref && label_ &&
          model_.nodes.contains(reservation.node) && has(reservation.node)) {
        sum.promised += reservation.size;
      }
    }
    if (app.admitted && app.spec.master_label == label_) {
      sum.masters += app.spec.master_size;
    }
  }
  return sum;
}

Resources ReferenceRules::room_under(QueueIndex queue) const {
  const Usage held = usage(queue);
  return limits_[queue].maximum - held.used - held.promised;
}

Ratio ReferenceRules::weight(QueueIndex leaf, const std::string& user) const {
  const auto& weights = plan_.queues[leaf].user_weights;
  return weights.contains(user) ? weights.at(user) : Ratio::whole();
}

Askers ReferenceRules::askers(QueueIndex leaf) const {
  std::set<std::string> users;
  for (const auto& [ref, app] : model_.apps) {
    const auto stands = [&](const auto& entry) { return stands_in_line(app, entry.second); };
    if (is_in(app, leaf, "") && std::ranges::any_of(app.requests, stands)) {
      users.insert(app.spec.user);
    }
  }
  Askers sum{.count = std::ssize(users)};
  for (const std::string& user : users) {
    sum.weight.billionths += weight(leaf, user).billionths;
    sum.used += usage(leaf, user).used;
  }
  return sum;
}

Resources ReferenceRules::fair_share(QueueIndex queue) const {
  if (plan_.flavour == Flavour::kCapacity || label_ != "") {
    return limits_[queue].guarantee;
  }
  std::vector<bool> is_active;
  is_active.reserve(plan_.queues.size());
  for (QueueIndex other = 0; other < plan_.queues.size(); ++other) {
    is_active.push_back(std::ranges::any_of(
        model_.apps, [&](const auto& entry) { return is_in(entry.second, other, ""); }));
  }
  return fair_shares(plan_, {limits_.begin(), limits_.end()}, is_active)[queue];
}

bool ReferenceRules::has_its_share(QueueIndex queue) const {
  if (compares_memory_alone(plan_)) {
    return usage(queue).used.memory_mb() >= fair_share(queue).memory_mb();
  }
  return measure_.share(usage(queue).used, total_) >= measure_.share(fair_share(queue), total_);
}

Resources ReferenceRules::master_base(QueueIndex leaf) const {
  Resources room = total_;
  for (const QueueIndex queue : plan_.lineage(leaf)) {
    room = min_each(room, room_under(queue));
  }
  const Resources reach = measure_.round_down(usage(leaf).used + room);
  const Resources share = fair_share(leaf);
  if (plan_.flavour == Flavour::kFair) {
    return fair_master_base(plan_, share, reach);
  }
  return label_ == "" && measure_.fits(share, reach) ? reach : share;
}

bool ReferenceRules::may_run_another(const App& app) const {
  const auto is_below = [this](const ParallelLimit& limit, QueueIndex queue,
                               const std::string& user) {
    const auto runs = [&](const auto& entry) {
      return entry.second.admitted && is_in(entry.second, queue, user);
    };
    return !limit.value || std::ranges::count_if(model_.apps, runs) < *limit.value;
  };
  for (const QueueIndex queue : plan_.lineage(*names_.find(app.queue))) {
    if (!is_below(plan_.queues[queue].parallel_applications, queue, "")) {
      return false;
    }
  }
  const std::string& user = app.spec.user;
  const auto& own = plan_.parallel_by_user;
  return is_below(own.contains(user) ? own.at(user) : plan_.parallel_per_user, kRootQueue, user);
}

bool ReferenceRules::admits(AppRef application) const {
  const App& app = model_.apps.at(application);
  const QueueIndex leaf = *names_.find(app.queue);
  const std::optional<Ratio>& share = plan_.queues[leaf].in(*label_).master_share.value;
  const auto has_room = [&](const Resources& base, const std::string& user) {
    return measure_.fits(app.spec.master_size,
                         master_limit(base, *share, measure_) - usage(leaf, user).masters);
  };
  if (!may_run_another(app)) {
    return false;
  }
  if (!share || usage(leaf).masters == Resources()) {
    return true;
  }
  const Resources own_base = user_master_base(plan_.queues[leaf], limits_[leaf],
                                              weight(leaf, app.spec.user), askers(leaf));
  return has_room(master_base(leaf), "") &&
         (plan_.flavour == Flavour::kFair || has_room(own_base, app.spec.user));
}

bool ReferenceRules::is_over_limit(const App& app) const {
  const QueueIndex leaf = *names_.find(app.queue);
  const auto limit =
      user_limit(plan_.queues[leaf], limits_[leaf], usage(leaf).used, askers(leaf), measure_);
  return label_ && limit &&
         measure_.share(usage(leaf, app.spec.user).used, total_) >
             measure_.share(weighted(*limit, weight(leaf, app.spec.user), measure_), total_);
}

bool ReferenceRules::fits_under(QueueIndex queue, const Resources& size) const {
  const QueueLimits& limits = limits_[queue];
  return !limits.is_capped || !first_lacking(size, room_under(queue), limits.bound_types);
}

bool ReferenceRules::is_under_maximums(const Entry& entry) const {
  const App& app = model_.apps.at(entry.application);
  for (const QueueIndex queue : plan_.lineage(*names_.find(app.queue))) {
    if (!limits_[queue].has_room(usage(queue).used, entry.size)) {
      return false;
    }
  }
  return stands_in_line(app, app.requests.at(entry.key));
}

bool ReferenceRules::blocks(QueueIndex queue, const Entry& entry) const {
  const QueueLimits& limits = limits_[queue];
  return label_ && plan_.flavour == Flavour::kCapacity &&
         (limits.is_capped || plan_.queues[queue].is_leaf()) &&
         !first_lacking(entry.size, limits.maximum, limits.bound_types) &&
         first_lacking(entry.size, room_under(queue), std::min(limits.bound_types, kVcores + 1));
}

AppRank ReferenceRules::rank(AppRef application) const {
  const App& app = model_.apps.at(application);
  Usage own;
  for (const auto& [ref, held] : model_.grants) {
    own.used += held.application == application ? held.size : Resources();
  }
  for (const auto& [key, request] : app.requests) {
    own.pending += request.size * request.wanted;
  }
  Resources cluster;
  for (const auto& [ref, node] : model_.nodes) {
    cluster += node.size;
  }
  return rank_application(plan_.queues[*names_.find(app.queue)], app.spec.priority, app.arrival,
                          own, cluster, measure_);
}

std::vector<ReferenceRules::Entry> ReferenceRules::leaf_line(QueueIndex leaf) const {
  std::map<AppRank, AppRef> in_order;
  for (const auto& [ref, app] : model_.apps) {
    if (is_in(app, leaf, "") && !is_over_limit(app)) {
      in_order[rank(ref)] = ref;
    }
  }
  std::vector<Entry> entries;
  for (const auto& [place, ref] : in_order) {
    for (const auto& [key, request] : model_.apps.at(ref).requests) {
      if (!stands_in_line(model_.apps.at(ref), request)) {
        continue;
      }
      if (blocks(leaf, {ref, key, request.size})) {
        return entries;
      }
      entries.push_back({ref, key, request.size});
    }
  }
  return entries;
}

std::vector<ReferenceRules::Entry> ReferenceRules::parent_line(QueueIndex parent) const {
  std::set<QueueRank> children;
  for (const QueueIndex child : plan_.queues[parent].children) {
    children.insert(rank_queue(plan_, child, limits_[child], usage(child), total_, measure_));
  }
  std::vector<Entry> entries;
  for (const QueueRank& child : children) {
    const std::vector<Entry> own = line(child.index);
    entries.insert(entries.end(), own.begin(), own.end());
    if (std::ranges::any_of(own, [&](const Entry& entry) { return blocks(parent, entry); })) {
      break;
    }
  }
  return entries;
}

std::vector<ReferenceRules::Entry> ReferenceRules::line(QueueIndex queue) const {
  std::vector<Entry> entries =
      plan_.queues[queue].is_leaf() ? leaf_line(queue) : parent_line(queue);
  std::erase_if(entries, [&](const Entry& entry) { return !fits_under(queue, entry.size); });
  return entries;
}

std::optional<ReferenceRules::Turn> ReferenceRules::next_turn(Instant now) const {
  for (const Entry& entry : node_count() > 0 ? line() : std::vector<Entry>()) {
    if (std::set<NodeRef> nodes = best_nodes(entry, now); !nodes.empty()) {
      return Turn{entry, std::move(nodes)};
    }
  }
  return std::nullopt;
}

Resources ReferenceRules::free_on(NodeRef node) const {
  Resources free = model_.nodes.at(node).size;
  for (const auto& [ref, held] : model_.grants) {
    if (held.node == node) {
      free -= held.size;
    }
  }
  return free;
}

bool ReferenceRules::would_take(const Entry& entry, NodeRef node) const {
  const App& app = model_.apps.at(entry.application);
  const Request& request = app.requests.at(entry.key);
  const auto& [host, rack, size, label] = model_.nodes.at(node);
  if (!has(node) || request.grows) {
    return has(node) && model_.grants.at(request.grows).node == node;
  }
  return !app.blacklist.contains(host) && !app.blacklist.contains(rack) &&
         (request.any_node || request.places.contains(host) ||
          (request.places.contains(rack) && request.places.at(rack).any_node));
}

std::set<NodeRef> ReferenceRules::best_nodes(const Entry& entry, Instant now) const {
  const Request& request = model_.apps.at(entry.application).requests.at(entry.key);
  const bool names_hosts =
      !std::ranges::all_of(request.places, [](const auto& place) { return is_rack(place.first); });
  std::map<int, std::set<NodeRef>> by_distance;
  for (const auto& [ref, node] : model_.nodes) {
    Resources room = would_take(entry, ref) ? free_on(ref) : Resources();
    for (const auto& [held, reservation] : model_.reservations) {
      room -= reservation.node == ref ? reservation.size : Resources();
    }
    if (!would_take(entry, ref) || !measure_.fits(entry.size, room)) {
      continue;
    }
    if (request.places.contains(node.host)) {
      by_distance[0].insert(ref);
    } else if (request.places.contains(node.rack) && request.places.at(node.rack).any_node &&
               (!names_hosts || now >= request.delays.racks_from)) {
      by_distance[1].insert(ref);
    } else if (request.any_node &&
               (request.places.empty() || now >= request.delays.anywhere_from)) {
      by_distance[2].insert(ref);
    }
  }
  return by_distance.empty() ? std::set<NodeRef>() : by_distance.begin()->second;
}

}  // namespace heddle::scheduler
